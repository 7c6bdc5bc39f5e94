// Package sqlwire cuts one direction of a connection to a SQL server into messages.
package sqlwire

import "github.com/locksim/locksim/internal/trace"

// MaxMessage is the greatest length that a message may declare.
const MaxMessage = 64 << 20

// A Reader reads the message that b begins with, and returns its size, or zero if b has only part of it.
// An error with a size says that this message is unreadable. With none it says that no later one can be found.
// Of the lines that come with an error, only the first one's Exchange is kept. A Reader must not keep b.
type Reader func(b []byte) (size int, lines []trace.Line, err error)

// A Stream is one direction of a connection. The zero value is ready to use.
type Stream struct {
	unread []byte
	lost   bool
}

// Read returns the lines of the messages that a packet completes.
func (s *Stream) Read(packet []byte, read Reader) (lines []trace.Line) {
	if s.lost {
		return []trace.Line{trace.UnreadableLine(packet)}
	}
	s.unread = append(s.unread, packet...)
	for len(s.unread) > 0 {
		size, more, err := read(s.unread)
		if err != nil && size == 0 {
			s.lost, size = true, len(s.unread)
		}
		if size == 0 {
			break
		}
		if err != nil {
			unreadable := trace.UnreadableLine(s.unread[:size])
			if len(more) > 0 {
				unreadable.Exchange = more[0].Exchange
			}
			more = []trace.Line{unreadable}
		}
		lines, s.unread = append(lines, more...), s.unread[size:]
	}
	return lines
}
