package network

import (
	"cmp"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// dialerKeepAlive is what Go's net.Dialer sets by default.
var dialerKeepAlive = driver.KeepAlive{Idle: 15 * time.Second, Interval: 15 * time.Second, Count: 9}

// tcp_keepalive_intvl and tcp_keepalive_probes, for options that leave them out.
const (
	defaultInterval = 75 * time.Second
	defaultCount    = 9
)

// SetKeepAlive implements driver.Socket.
func (p *pipe) SetKeepAlive(options driver.KeepAlive) {
	options.Interval, options.Count = cmp.Or(options.Interval, defaultInterval), cmp.Or(options.Count, defaultCount)
	s := &p.socket
	s.timers.After(0, func() {
		s.catchUp()
		s.probe.Cancel()
		s.keepAlive, s.probe = options, nil
		if s.inDoubt() {
			s.planProbe(s.heard + options.Idle)
		}
	})
}

func (s *socket) hear() { s.heard, s.probes = s.now(), 0 }

// inDoubt reports whether a probe could get anything but an acknowledgement.
// Only then are probes events, so a healthy connection has none.
func (s *socket) inDoubt() bool { return !s.peer.open() || !s.reaches() || !s.peer.reaches() }

// watch starts to run probes as events. It is called whenever doubt begins.
func (s *socket) watch() {
	if s.probe == nil {
		s.catchUp()
		s.planProbe(s.heard + s.keepAlive.Idle)
	}
}

// catchUp accounts for the probes that were answered while none was an event.
func (s *socket) catchUp() {
	if idle := s.keepAlive.Idle; s.probe == nil && idle > 0 {
		s.heard += (s.now() - s.heard) / idle * idle
	}
}

func (s *socket) planProbe(at time.Duration) {
	if s.keepAlive.Idle > 0 && s.open() {
		s.probe = s.timers.At(max(at, s.now()), s.keepAliveDue)
	}
}

// keepAliveDue is the kernel's keep-alive timer.
func (s *socket) keepAliveDue() {
	s.probe = nil
	now, options := s.now(), s.keepAlive
	switch {
	case s.resend != nil: // the resends will find out
		s.planProbe(now + options.Idle)
	case now-s.heard < options.Idle:
		s.rest()
	case s.probesSpent():
		s.abort(syscall.ETIMEDOUT)
		s.sendReset()
	default:
		s.sendProbe()
	}
}

func (s *socket) probesSpent() bool {
	if limit := s.keepAlive.UserTimeout; limit > 0 {
		return s.probes > 0 && s.now()-s.heard >= limit
	}
	return s.probes >= s.keepAlive.Count
}

func (s *socket) sendProbe() {
	answer := noAnswer
	if s.reaches() {
		answer = s.answer()
	}
	switch answer {
	case noAnswer:
		s.probes++
		s.planProbe(s.now() + s.keepAlive.Interval)
	case acknowledgement:
		s.hear()
		s.rest()
	case reset:
		s.abort(syscall.ECONNRESET)
	}
}

// rest waits out the idle time after word from the peer.
func (s *socket) rest() {
	if s.inDoubt() {
		s.planProbe(s.heard + s.keepAlive.Idle)
	}
}
