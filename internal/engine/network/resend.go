package network

import (
	"syscall"
	"time"
)

// Linux's retransmission timer with its default settings, on a fast network.
// A packet is sent again after minRTO, as a tail loss probe, and then each time
// that its age has doubled: at 0.4, 0.8, 1.7, 3.3, 6.7, 13, 27, 53, 106 and 213 s.
const (
	minRTO = 208 * time.Millisecond // TCP_RTO_MIN, the round trip and a timer's tick
	maxRTO = 2 * time.Minute        // TCP_RTO_MAX
	// firstTimeout is when the packet counts as lost. The limits run from then.
	firstTimeout = 2 * minRTO

	openLimit   = 924600 * time.Millisecond // tcp_retries2, which is 15
	orphanLimit = 102200 * time.Millisecond // tcp_orphan_retries, which stands for 8
)

// LongestBackOff is the most by which a resend comes after the end of a silence.
func LongestBackOff(silence time.Duration) time.Duration { return min(max(silence, minRTO), maxRTO) }

// windowClosed reports whether new packets must wait for an acknowledgement, as
// they must after a timeout. So a link that is silent one way soon stops both.
func (s *socket) windowClosed() bool { return s.resend != nil && s.now()-s.sent >= firstTimeout }

// backOff starts the timer, unless it is running.
func (s *socket) backOff() {
	if s.resend == nil {
		s.sent = s.now()
		s.resend = s.timers.After(minRTO, s.timeOut)
	}
}

// timeOut sends again, or gives the connection up without telling the peer.
func (s *socket) timeOut() {
	age := s.now() - s.sent
	left := firstTimeout + s.limit() - age
	if left <= 0 {
		s.abort(syscall.ETIMEDOUT)
		return
	}
	wait := min(age, maxRTO)
	if s.keepAlive.UserTimeout > 0 {
		wait = min(wait, left)
	}
	s.resend = s.timers.After(wait, s.timeOut)
	// Only the oldest packet is sent again, and the peer may have that already.
	if s.unacked {
		s.transmit(0)
	} else {
		s.transmit(1)
	}
}

// limit is how long s goes on resending.
func (s *socket) limit() time.Duration {
	switch {
	case s.keepAlive.UserTimeout > 0:
		return s.keepAlive.UserTimeout
	case s.orphan:
		return orphanLimit
	}
	return openLimit
}
