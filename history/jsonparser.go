package history

import (
	"slices"
	"sync"
)

const (
	batchLines   = 256
	batchBytes   = 64 << 10
	batchesAhead = 4
)

// A parallelParser parses lines of JSON in batches on other cores, which takes a
// quarter off the time to check a long file. It calls use with each line's record,
// in order and on its caller's goroutine, and stops at the first error.
type parallelParser struct {
	use  func(line int, r *record) error
	ring [batchesAhead]batch
	// filling is the index of the batch that takes new lines. The next in the ring is the oldest.
	filling int
	err     error
}

type batch struct {
	lines  []parsedLine
	bytes  int
	parsed sync.WaitGroup
}

type parsedLine struct {
	number int
	text   string
	record
}

// add takes a line. Its error may be that of an earlier line, so report the one from finish.
func (p *parallelParser) add(line int, text []byte) error {
	b := &p.ring[p.filling]
	// The spare lines are zero already, and append would write a whole record over one.
	n := len(b.lines)
	b.lines = slices.Grow(b.lines, 1)[:n+1]
	b.lines[n].number, b.lines[n].text = line, string(text)
	b.bytes += len(text)
	if len(b.lines) == batchLines || b.bytes >= batchBytes {
		p.advance()
	}
	return p.err
}

// finish uses every line that is left, and returns the first error with its line's number.
func (p *parallelParser) finish() error {
	for range p.ring {
		p.advance()
	}
	return p.err
}

// advance starts to parse the newest batch, and uses and empties the oldest.
func (p *parallelParser) advance() {
	newest := &p.ring[p.filling]
	newest.parsed.Go(func() {
		for i := range newest.lines {
			line := &newest.lines[i]
			line.err = line.parse(line.text)
		}
	})
	p.filling = (p.filling + 1) % len(p.ring)
	oldest := &p.ring[p.filling]
	oldest.parsed.Wait()
	for i := 0; i < len(oldest.lines) && p.err == nil; i++ {
		line := &oldest.lines[i]
		if line.err == nil {
			line.err = p.use(line.number, &line.record)
		}
		if line.err != nil {
			p.err = atLine(line.number, line.err)
		}
	}
	clear(oldest.lines)
	oldest.lines, oldest.bytes = oldest.lines[:0], 0
}
