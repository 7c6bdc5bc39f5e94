package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file.
const (
	maxBytes   = 2 << 30
	maxLine    = 1 << 20
	maxNesting = 64
	maxOps     = 10_000_000
	maxClients = 100_000
)

// DecodeOptions adjust the reading of a file. The zero value is ready to use.
type DecodeOptions struct {
	// TTL is the lease of each acquire and renewal that states none.
	TTL time.Duration
}

// Decode reads a history as JSON Lines, or as Jepsen's history.edn or
// history.txt, and tells them apart by their first line. The result is valid.
// An error names the line and the cause. A file is refused, not guessed at, where
// its numbers are unlikely to be in the unit that they would be read in.
func Decode(r io.Reader, opts DecodeOptions) (History, error) {
	if opts.TTL < 0 {
		return History{}, fmt.Errorf("the ttl is negative: %v", opts.TTL)
	}
	text := transform.NewReader(&limitedReader{r, maxBytes}, unicode.BOMOverride(transform.Nop))
	in := bufio.NewReaderSize(text, 64<<10)
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return History{}, err
	}
	t := newTable()
	switch {
	case startsEDN.Match(head):
		err = readJepsen(in, t, opts.TTL, readEDN)
	case startsText.Match(head):
		err = readJepsen(in, t, opts.TTL, readJepsenText)
	default:
		err = readJSONLines(in, head, t, opts.TTL)
	}
	if err != nil {
		return History{}, err
	}
	return t.history()
}

const blankLines = `\A(?:\s|(?:;|//|# )[^\r\n]*[\r\n])*`

var (
	startsEDN  = regexp.MustCompile(blankLines + `(?:[\[(](?:\s|;[^\r\n]*[\r\n])*)?(?:#[\w./-]+\s*)?\{\s*:`)
	startsText = regexp.MustCompile(blankLines + `(?:-?\d+|:[\w-]+)[ \t]+:`)
)

// limitedReader fails, where io.LimitReader would pass a cut file off as a whole one.
type limitedReader struct {
	r    io.Reader
	left int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, fmt.Errorf("the file is over the limit of %d GiB", maxBytes>>30)
	}
	return n, err
}

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

var errNotText = errors.New("the text is not UTF-8: save the file as UTF-8")

// eachLine calls read with each line that is neither blank nor a comment.
func eachLine(r io.Reader, read func(line int, text []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine+len("\r\n"))
	lines.Split(splitLines)
	n := 1
	// A failed read leaves half a line, which is not the file's fault.
	for ; lines.Scan() && lines.Err() == nil; n++ {
		// Files that were joined have a byte order mark in the middle.
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(text) == 0 || text[0] == '#' || text[0] == ';' || bytes.HasPrefix(text, []byte("//")) {
			continue
		}
		err := errNotText
		if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
			err = read(n, text)
		}
		if err != nil {
			return atLine(n, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return atLine(n, fmt.Errorf("the line is over the limit of %d MiB", maxLine>>20))
	}
	return lines.Err()
}

// splitLines ends a line at LF, CRLF or a lone CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = data[:max(len(data)-1, 0)]
	}
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	}
	if advance == 0 {
		return 0, nil, err
	}
	return advance, line, err
}
