package network

import (
	"context"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
)

// synWaits are the seconds for which Linux waits after each SYN, with
// tcp_syn_linear_timeouts at 4 and tcp_syn_retries at 6. They come to 131.
var synWaits = [...]time.Duration{1, 1, 1, 1, 1, 2, 4, 8, 16, 32, 64}

// A ClientEnd is a node's end of a connection. driver.Conn documents its methods.
type ClientEnd interface {
	Inbox() driver.End
	Break(cause error)
	MarkEnded(cause error)
	Unread() bool
}

// Dial opens a connection for Go code. It succeeds at once on a healthy link, because a
// library that dials while it holds a mutex would otherwise freeze time.
// caller tells apart the host's users of the link.
func (l *Link) Dial(ctx context.Context, caller int32, remote net.Addr, accept Accept) (net.Conn, error) {
	conn, err := l.establish(ctx, caller, accept)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: remote, Err: err}
	}
	conn.pipes[Requests].socket.keepAlive = dialerKeepAlive
	client := driver.NewConn(conn.pipes[Requests], &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, remote)
	conn.start(client.Inbox(), client)
	return client, nil
}

// Open is Dial for a client with an end of its own. It returns the socket to send to, which has no keep-alive.
func (l *Link) Open(ctx context.Context, caller int32, client ClientEnd, accept Accept) (driver.Socket, error) {
	conn, err := l.establish(ctx, caller, accept)
	if err != nil {
		return nil, err
	}
	conn.start(client.Inbox(), client)
	return conn.pipes[Requests], nil
}

// establish returns a connection that has yet to be started.
func (l *Link) establish(ctx context.Context, caller int32, accept Accept) (*Conn, error) {
	order := l.nextDialOrder(caller)
	if err := l.handshake(ctx, order); err != nil {
		return nil, err
	}
	return l.newConn(order, accept), nil
}

// handshake sends SYNs until one is answered.
func (l *Link) handshake(ctx context.Context, order dialOrder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for try, seconds := range synWaits {
		switch l.answerSYN() {
		case acknowledgement:
			return nil
		case reset:
			// A refusal takes a round trip, so that a loop of dials lets time pass.
			if err := l.wait(ctx, order, 2*l.latency); err != nil {
				return err
			}
			return os.NewSyscallError("connect", syscall.ECONNREFUSED)
		}
		wait := seconds * time.Second
		if try == 0 {
			wait += l.latency // so that no SYN ties with a timeout of whole seconds
			defer l.countDial()()
		}
		if err := l.wait(ctx, order, wait); err != nil {
			return err
		}
	}
	return os.NewSyscallError("connect", syscall.ETIMEDOUT)
}

func (l *Link) answerSYN() answer {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	now := l.net.loop.Now()
	switch {
	case l.refuseUntil > now:
		return reset
	case max(l.silentUntil[Requests], l.silentUntil[Replies]) > now:
		return noAnswer
	case l.down > 0, l.waitingToOpen(now) >= backlog:
		return reset
	}
	return acknowledgement
}

// backlog bounds the connections that wait for a pause to end. A paused node's
// timers still fire, so its library may time out and redial all the while.
const backlog = 128

// waitingToOpen counts the connections that were dialled before now, and have yet to leave.
func (l *Link) waitingToOpen(now time.Duration) (count int) {
	for _, c := range l.conns {
		outbox := c.pipes[Requests].outbox
		if len(outbox) > 0 && outbox[0].kind == openPacket && outbox[0].written < now {
			count++
		}
	}
	return count
}

// wait sleeps for d within a dial. Dials that wake together go on in order.
func (l *Link) wait(ctx context.Context, order dialOrder, d time.Duration) (err error) {
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(d):
		l.net.loop.Source(l.rank(rankPipe, Requests, order), nil).Turn()
		err = ctx.Err()
	}
	// If both were due at once, the choice must not be left to select.
	deadline, ok := ctx.Deadline()
	if ok && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return err
}

// Connect opens a connection whose replies go to near, and returns the End to send to.
func (l *Link) Connect(near driver.End, accept Accept) driver.End {
	conn := l.newConn(l.nextDialOrder(0), accept)
	conn.start(near, nil)
	return conn.pipes[Requests]
}

// A dialOrder orders a link's connections by when they were asked for. Goroutines
// that dial at one instant race, so those are ordered by caller.
type dialOrder [3]int32

func (l *Link) nextDialOrder(caller int32) dialOrder {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	now := l.net.loop.Now()
	if now != l.lastDial {
		l.lastDial, l.dialInstants = now, l.dialInstants+1
	}
	l.dials++
	return dialOrder{l.dialInstants, caller, l.dials}
}

func (l *Link) rank(first int32, direction Direction, order dialOrder) loop.Rank {
	return loop.Rank{first + int32(direction), l.from.ID, l.to.ID, order[0], order[1], order[2]}
}
