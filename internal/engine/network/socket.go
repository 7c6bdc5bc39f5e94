package network

import (
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
)

// finTimeout is tcp_fin_timeout: how long a kernel remembers a socket whose
// close has been acknowledged.
const finTimeout = time.Minute

// A socket is one kernel's side of a connection. It decides whether and when a
// packet gets through, and the pipe then carries the packet to the application.
// Two kernels talk in no time, so an acknowledgement costs no event, and they
// go on talking while their applications are paused.
type socket struct {
	out    *pipe
	peer   *socket
	timers *loop.Source

	state    socketState
	orphan   bool          // its application has closed it
	forgetAt time.Duration // set once its close has been acknowledged

	queue   []packet      // what the peer has yet to receive
	unacked bool          // the peer has received something, and its acknowledgement was lost
	sent    time.Duration // when the oldest packet with no acknowledgement was first sent
	resend  *loop.Event   // nil if everything has been acknowledged

	keepAlive driver.KeepAlive
	lastHeard time.Duration // when the peer last sent data or an acknowledgement
	probes    int           // unanswered since then
	probe     *loop.Event   // nil while every probe is sure of its answer
}

type socketState int

const (
	connected socketState = iota
	forgotten             // its kernel answers with a reset
	dead                  // its kernel answers nothing
)

// An answer is what a kernel hears after it has sent a segment.
type answer int

const (
	noAnswer answer = iota
	acknowledgement
	reset
)

func (s *socket) now() time.Duration { return s.out.conn.link.net.loop.Now() }

// open reports whether both the kernel and the application still have the connection.
func (s *socket) open() bool { return s.state == connected && !s.orphan }

// reaches reports whether a segment that s sent now would get to the peer's kernel.
func (s *socket) reaches() bool {
	return s.peer.state != dead && !s.out.conn.link.silent(s.out.direction)
}

// remembers reports whether the kernel still knows the connection.
func (s *socket) remembers() bool {
	timedOut := s.forgetAt != 0 && s.now() >= s.forgetAt
	return s.state == connected && !timedOut
}

// answer is what s hears of a segment that has reached the peer.
func (s *socket) answer() answer {
	switch {
	case !s.peer.reaches():
		return noAnswer
	case s.peer.remembers():
		return acknowledgement
	}
	return reset
}

// send takes a packet from the application.
func (s *socket) send(pk packet) {
	if pk.kind == closePacket {
		s.out.traceEnd()
		s.orphan = true
		s.probe.Cancel()
		s.peer.startProbing()
	}
	if pk.kind == closePacket && s.peer.out.unread() {
		// A kernel does not close gracefully over data that was never read.
		s.drop(forgotten)
		s.sendReset()
		return
	}
	s.queue = append(s.queue, pk)
	if !s.windowClosed() {
		s.transmit(len(s.queue))
	}
}

// transmit sends a segment with the first count packets of the queue, and sees
// to a resend if it gets no answer.
func (s *socket) transmit(count int) {
	answer := noAnswer
	if s.reaches() {
		s.handOver(count)
		answer = s.answer()
	}
	switch answer {
	case noAnswer:
		s.backOff()
	case acknowledgement:
		s.acknowledged()
	case reset:
		s.abort(syscall.ECONNRESET)
	}
	// The segment also acknowledged all that s has received.
	if s.peer.unacked && s.state == connected && s.reaches() {
		s.peer.acknowledged()
	}
}

// handOver gives packets to the peer's kernel. A peer that has been closed has
// no use for data, and forgets the connection when it gets some.
func (s *socket) handOver(count int) {
	peer := s.peer
	if !peer.remembers() {
		return
	}
	peer.markHeard()
	unwanted := false
	for _, pk := range s.queue[:count] {
		if peer.orphan && pk.kind == dataPacket {
			unwanted = true
		}
		s.out.launch(pk)
	}
	s.queue, s.unacked = slices.Delete(s.queue, 0, count), true
	if unwanted {
		peer.drop(forgotten)
	}
}

// acknowledged ends the back-off, and sends what was waiting behind it.
func (s *socket) acknowledged() {
	s.markHeard()
	s.unacked = false
	resending := s.resend != nil
	s.resend.Cancel()
	s.resend = nil
	if len(s.queue) > 0 {
		s.transmit(len(s.queue))
	} else if s.orphan {
		s.forgetAt = s.now() + finTimeout
	}
	if resending || s.orphan {
		s.out.conn.stateChanged()
	}
}

// sendReset sends a reset, which is never sent again.
func (s *socket) sendReset() {
	if s.reaches() {
		s.peer.abort(syscall.ECONNRESET)
	}
}

// abort forgets the connection, and fails it under the application.
func (s *socket) abort(cause syscall.Errno) {
	if s.state != connected {
		return
	}
	s.drop(forgotten)
	if !s.orphan {
		s.peer.out.launch(packet{kind: failurePacket, cause: cause})
	}
}

// drop ends the socket and tells nobody. What it had yet to get through is lost.
func (s *socket) drop(state socketState) {
	s.out.traceEnd()
	s.out.closeOutbox()
	s.resend.Cancel()
	s.probe.Cancel()
	s.state, s.queue, s.unacked, s.resend, s.probe = state, nil, false, nil, nil
	s.peer.startProbing()
	s.out.conn.stateChanged()
}
