package network

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/loop"
)

// Recovering reports whether TCP has yet to recover from a silence: a packet or a
// SYN waits to be sent again, or a client has yet to learn that the server has
// forgotten it. On a link that stays healthy this lasts two minutes at most.
func (l *Link) Recovering() bool {
	l.net.mu.Lock()
	dialling := l.dialling > 0 && l.refuseUntil != loop.Forever // a dead host's dials may never return
	l.net.mu.Unlock()
	return dialling || slices.ContainsFunc(l.connections(), (*Conn).recovering)
}

// AfterRecovery has f called once the link is no longer Recovering.
func (l *Link) AfterRecovery(f func()) {
	l.onRecovery = append(l.onRecovery, f)
	l.checkRecovery()
}

// checkRecovery looks a round trip from now, when what was resent has had its reply.
func (l *Link) checkRecovery() {
	if len(l.onRecovery) == 0 {
		return
	}
	l.source.After(2*l.latency, func() {
		if l.Recovering() {
			return
		}
		waiting := l.onRecovery
		l.onRecovery = nil
		for _, f := range waiting {
			f()
		}
	})
}

// countDial counts a dial that is backing off, until done is called.
func (l *Link) countDial() (done func()) {
	add := func(n int) {
		l.net.mu.Lock()
		defer l.net.mu.Unlock()
		l.dialling += n
	}
	add(1)
	return func() {
		add(-1)
		l.source.After(0, l.checkRecovery)
	}
}

// recovering leaves out a server that waits for a client that has gone. No
// resend will end that wait, only the server's own timeouts.
func (c *Conn) recovering() bool {
	client, server := c.sockets()
	if client.state == dead {
		return false
	}
	halfOpen := client.open() && server.state == forgotten
	return client.resend != nil || server.resend != nil || halfOpen
}
