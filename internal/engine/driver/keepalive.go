package driver

import "time"

// A KeepAlive is the TCP options by which a server's kernel finds out that a
// client has gone. The zero KeepAlive never probes.
type KeepAlive struct {
	// Idle is the silence before the first probe, and Interval the time between
	// probes. The connection ends once Count of them have gone unanswered.
	// An Interval or a Count of zero is Linux's default.
	Idle, Interval time.Duration
	Count          int
	// UserTimeout, if not zero, is TCP_USER_TIMEOUT: the longest that data or
	// probes may go unanswered. It takes the place of Count.
	UserTimeout time.Duration
}

// A Socket is the server's side of a simulated TCP connection. The End that
// Server.Accept is given is one.
type Socket interface {
	End
	// SetKeepAlive replaces the connection's options. When they give the client
	// up, the End that Accept returned is closed. Any goroutine may call it.
	SetKeepAlive(KeepAlive)
}
