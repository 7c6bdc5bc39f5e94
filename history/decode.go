package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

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

// blankLines matches the blank lines and comments that a file may begin with.
const blankLines = `\A(?:\s|(?:;|//|# )[^\r\n]*[\r\n])*`

var (
	// startsEDN matches a map with a keyword for its first key. The map may be in a vector or a list, and may have a tag.
	startsEDN = regexp.MustCompile(blankLines + `(?:[\[(](?:\s|;[^\r\n]*[\r\n])*)?(?:#[\w./-]+\s*)?\{\s*:`)
	// startsText matches a process, which is a number or a keyword, and then a keyword.
	startsText = regexp.MustCompile(blankLines + `(?:-?\d+|:[\w-]+)[ \t]+:`)
)

// A limitedReader fails at the limit on a file's size. [io.LimitReader] would end
// there, and the cut file would be taken for a whole one.
type limitedReader struct {
	r    io.Reader
	left int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, fmt.Errorf("the file is over the limit of %d GiB", maxBytes>>30)
	}
	return n, err
}
