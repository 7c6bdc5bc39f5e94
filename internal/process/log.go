package process

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
)

// An error quotes at most this much of the end of a log.
const (
	tailBytes = 4 << 10
	tailLines = 15
)

// LogPath returns the file that takes the process's output.
func (p *Process) LogPath() string { return p.log }

// LogSize returns the length of the log.
func (p *Process) LogSize() int64 {
	info, err := os.Stat(p.log)
	if err != nil {
		return 0
	}
	return info.Size()
}

// ClearLog empties the log.
func (p *Process) ClearLog() { _ = os.Truncate(p.log, 0) } // a log that has gone is empty enough

func (p *Process) quoteLog() string {
	tail := p.LogTail()
	if tail == "" {
		return "; its log is empty"
	}
	return "; its log ends:\n    " + strings.ReplaceAll(tail, "\n", "\n    ")
}

// LogTail returns the last lines of the log.
func (p *Process) LogTail() string {
	lines := p.linesOf(p.readLog(-tailBytes, io.SeekEnd, tailBytes))
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// LogFrom returns the whole lines that start at an offset in the log, up to 64 KiB of them, and the offset after them.
func (p *Process) LogFrom(offset int64) (lines []string, next int64) {
	const most = 64 << 10
	text := p.readLog(offset, io.SeekStart, most)
	if len(text) < most {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	return p.linesOf(text), offset + int64(len(text))
}

func (p *Process) readLog(offset int64, whence int, most int64) []byte {
	f, err := os.Open(p.log)
	if err != nil {
		return nil
	}
	defer f.Close()
	_, _ = f.Seek(offset, whence) // from the end of a short file it fails, and stays at the start
	text, _ := io.ReadAll(io.LimitReader(f, most))
	return text
}

func (p *Process) linesOf(text []byte) []string {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return nil
	}
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return p.noise != "" && strings.HasPrefix(line, p.noise) })
}
