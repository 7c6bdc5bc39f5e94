package history

import "sync"

// Splitting lines into fields is most of the work of reading a long file, and
// needs no other line. So batches are split on other cores, ahead of their turn.
const (
	batchLines   = 256
	batchBytes   = 64 << 10
	batchesAhead = 4
)

// A splitter gives each line's record to use, in order and on its caller's
// goroutine. It stops at the first error.
type splitter struct {
	use  func(line int, r *record) error
	ring [batchesAhead]batch
	// next is the batch that is being filled. The one after it is the oldest.
	next int
	err  error
}

type batch struct {
	lines []splitLine
	bytes int
	split sync.WaitGroup
}

type splitLine struct {
	number int
	text   string
	record
}

func (s *splitter) add(line int, text []byte) error {
	b := &s.ring[s.next]
	b.lines, b.bytes = append(b.lines, splitLine{number: line, text: string(text)}), b.bytes+len(text)
	if len(b.lines) == batchLines || b.bytes >= batchBytes {
		s.turn()
	}
	return s.err
}

// turn sends the current batch off to be split, and uses the oldest.
func (s *splitter) turn() {
	full := &s.ring[s.next]
	full.split.Go(func() {
		for i := range full.lines {
			l := &full.lines[i]
			l.err = l.parse(l.text)
		}
	})
	s.next = (s.next + 1) % len(s.ring)
	oldest := &s.ring[s.next]
	oldest.split.Wait()
	for i := 0; i < len(oldest.lines) && s.err == nil; i++ {
		l := &oldest.lines[i]
		if l.err == nil {
			l.err = s.use(l.number, &l.record)
		}
		if l.err != nil {
			s.err = atLine(l.number, l.err)
		}
	}
	clear(oldest.lines)
	oldest.lines, oldest.bytes = oldest.lines[:0], 0
}

// finish uses every line that is left, and returns the first error.
func (s *splitter) finish() error {
	for range s.ring {
		s.turn()
	}
	return s.err
}
