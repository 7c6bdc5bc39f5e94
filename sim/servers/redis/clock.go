package redis

import "time"

// tick is the period of Redis's timer. A stock server that is otherwise idle
// notices an expiry or a timeout at its next tick, and so does ours.
const tick = 100 * time.Millisecond

// setClock moves the process's wall clock, which every expiry and timeout reads.
//
// Its monotonic clock drives only its housekeeping timer, whose phase is carried
// from case to case and would show in replication heartbeats. So that clock
// stands still, except when runCron moves it.
func (m *member) setClock(now time.Time) {
	m.now = now
	if m.earliest.IsZero() || now.Before(m.earliest) {
		m.earliest = now
	}
	m.clock.Set(now, m.cronTime)
}

// runCron has the server do one round of housekeeping.
func (m *member) runCron() error {
	if m.wallClock {
		return nil
	}
	m.cronTime += tick
	m.setClock(m.now)
	if _, err := m.do("PING"); err != nil { // which turns its event loop
		return err
	}
	return m.awaitQuiet()
}

// advance brings the process to the present, before anything is sent to it.
func (m *member) advance() error {
	if m.wallClock {
		return nil
	}
	env := m.server.env
	now, elapsed := env.Now(), env.Elapsed()
	origin := now.Add(-elapsed)
	if !origin.Equal(m.origin) {
		// What expired before a jump back must not come to life again.
		if err := m.moveTo(m.origin.Add(elapsed), true); err != nil {
			return err
		}
		m.origin = origin
	}
	return m.moveTo(now, false)
}

// moveTo sets the process's wall clock, and lets it act on the timeouts that are due. It
// removes the expired keys if sweep is set, or if a client is to be notified of one.
func (m *member) moveTo(now time.Time, sweep bool) error {
	m.setClock(now)
	if !m.up() {
		return nil
	}
	m.watch.ShareCore()
	// Timeouts go first. Left to itself the server might see them before the
	// next request or after it.
	if m.hasTimeouts() {
		if err := m.settle(); err != nil {
			return err
		}
	}
	notificationDue := m.notifiesExpiry() && len(m.leases) > 0 && m.leases[0].expired(now)
	if sweep || notificationDue {
		return m.sweep()
	}
	return nil
}

// hasTimeouts reports whether a client is blocked with a timeout.
func (m *member) hasTimeouts() bool { return m.status.positive("clients_in_timeout_table") }

// wake lets the server act on the time that has passed, with no request.
func (m *member) wake() error {
	if err := m.advance(); err != nil {
		return err
	}
	if m.wallClock || !m.up() {
		return nil
	}
	return m.deliver()
}

// planWake sets a timer for the first tick at which the server may have
// output with no request. Usually there is none, and idle time is free.
func (m *member) planWake() {
	var wait time.Duration
	switch {
	case m.hasTimeouts():
	case m.notifiesExpiry() && len(m.leases) > 0:
		wait = max(0, m.leases[0].end.Sub(m.now))
	default:
		return
	}
	env := m.server.env
	elapsed := env.Elapsed()
	at := (elapsed + wait).Truncate(tick) + tick
	if m.wakeAt != 0 && m.wakeAt <= at {
		return
	}
	m.wakeAt = at
	env.After(at-elapsed, func() error {
		return m.server.locked(func() error {
			if m.wakeAt != at {
				return nil // an earlier timer took its place
			}
			m.wakeAt = 0
			return m.wake()
		})
	})
}
