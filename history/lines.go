package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

var errNotText = errors.New("the text is not UTF-8: save the file as UTF-8")

// eachLine calls read with each line that is neither blank nor a comment, and its
// number from 1. It stops at the first error, and adds the line's number to it.
func eachLine(r io.Reader, read func(line int, text []byte) error) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLine+len("\r\n"))
	scanner.Split(splitLines)
	line := 0
	for scanner.Scan() {
		if scanner.Err() != nil {
			break // a failed read leaves half a line, which is not the file's mistake
		}
		line++
		// Files that were joined have a byte order mark in the middle.
		text := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if len(text) == 0 || isComment(text) {
			continue
		}
		// UTF-16 with no byte order mark is valid UTF-8, but for its NULs.
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return atLine(line, errNotText)
		}
		if err := read(line, text); err != nil {
			return atLine(line, err)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return atLine(line+1, fmt.Errorf("the line is over the limit of %d MiB", maxLine>>20))
	}
	return scanner.Err()
}

func isComment(text []byte) bool {
	return text[0] == '#' || text[0] == ';' || bytes.HasPrefix(text, []byte("//"))
}

// splitLines is [bufio.ScanLines], except that a lone CR ends a line too.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 {
		// There is no LF yet. A CR in the last byte may be the start of a CRLF.
		searched = data[:max(len(data)-1, 0)]
	}
	before, _, found := bytes.Cut(searched, []byte("\r"))
	if found {
		return len(before) + 1, before, nil
	}
	return advance, line, err
}
