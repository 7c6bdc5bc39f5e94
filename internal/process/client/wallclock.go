package client

import (
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/process"
)

// pollInterval is how often we look for an adapter's answers on the wall clock.
const pollInterval = 2 * time.Millisecond

// A poller is a session's runner on the wall clock. The process has no shim, and connects to the engine's loopback ports.
type poller struct {
	session *session
	next    *loop.Event
}

func (p *poller) run() {
	s := p.session
	p.next.Cancel()
	if s.stopped() {
		return
	}
	s.channel.flush()
	if err := s.receive(); err != nil {
		s.fail(err)
		return
	}
	s.copyLog()
	p.next = s.after(pollInterval, p.run)
}

func (p *poller) changed() {
	s := p.session
	switch {
	case s.host.Crashed():
		s.running.Kill()
		s.dirty, s.failed = true, true
	case s.host.Paused():
		_ = s.running.SignalGroup(process.SIGSTOP) // the next run finds out that it has ended
	default:
		_ = s.running.SignalGroup(process.SIGCONT)
	}
}

func (p *poller) beginEnd() { _ = p.session.running.SignalGroup(process.SIGCONT) }

func (p *poller) finish() { p.next.Cancel() }
