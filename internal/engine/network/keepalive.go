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
		s.skipAnsweredProbes()
		s.probe.Cancel()
		s.keepAlive, s.probe = options, nil
		if s.probeMayFail() {
			s.scheduleProbe(s.lastHeard + options.Idle)
		}
	})
}

func (s *socket) markHeard() { s.lastHeard, s.probes = s.now(), 0 }

// probeMayFail reports whether a probe could get anything but an acknowledgement.
// Only then are probes events, so a healthy connection has none.
func (s *socket) probeMayFail() bool { return !s.peer.open() || !s.reaches() || !s.peer.reaches() }

// startProbing starts to run probes as events. It is called whenever probeMayFail may have become true.
func (s *socket) startProbing() {
	if s.probe == nil {
		s.skipAnsweredProbes()
		s.scheduleProbe(s.lastHeard + s.keepAlive.Idle)
	}
}

// skipAnsweredProbes moves lastHeard on past the probes that were not run as
// events, since each of them would have been answered.
func (s *socket) skipAnsweredProbes() {
	idle := s.keepAlive.Idle
	if s.probe == nil && idle > 0 {
		s.lastHeard += (s.now() - s.lastHeard) / idle * idle
	}
}

func (s *socket) scheduleProbe(at time.Duration) {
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
		s.scheduleProbe(now + options.Idle)
	case now-s.lastHeard < options.Idle:
		s.scheduleIdleProbe()
	case s.probesExhausted():
		s.abort(syscall.ETIMEDOUT)
		s.sendReset()
	default:
		s.sendProbe()
	}
}

func (s *socket) probesExhausted() bool {
	limit := s.keepAlive.UserTimeout
	if limit > 0 {
		return s.probes > 0 && s.now()-s.lastHeard >= limit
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
		s.scheduleProbe(s.now() + s.keepAlive.Interval)
	case acknowledgement:
		s.markHeard()
		s.scheduleIdleProbe()
	case reset:
		s.abort(syscall.ECONNRESET)
	}
}

// scheduleIdleProbe plans a probe for when the peer will have been silent for the idle time.
func (s *socket) scheduleIdleProbe() {
	if s.probeMayFail() {
		s.scheduleProbe(s.lastHeard + s.keepAlive.Idle)
	}
}
