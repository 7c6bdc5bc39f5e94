package zkserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// wallClock is one case's use of a wallClockInstance.
type wallClock struct {
	instance       *wallClockInstance
	entry          *process.Entry[instance] // held from Begin to Finish
	reportSessions bool
	env            driver.Env
	roundRobin     roundRobin // only the scheduler uses it

	ctx      context.Context // ends with the case
	stop     context.CancelFunc
	watching sync.WaitGroup
	polling  sync.Mutex // one checkSessions at a time

	mu       sync.Mutex
	sessions map[int64]lastSeen
}

// A lastSeen is the last time that a session was certainly alive.
type lastSeen struct {
	node string
	at   time.Duration
}

func (w *wallClock) Begin(env driver.Env) error {
	w.entry.Hold()
	w.env, w.roundRobin, w.sessions = env, roundRobin{}, map[int64]lastSeen{}
	w.ctx, w.stop = context.WithCancel(context.Background())
	w.watching.Go(w.watch)
	if err := w.instance.reset(w.ctx); err != nil {
		return w.instance.explain(fmt.Errorf("emptying %s: %w", name, err))
	}
	return nil
}

func (w *wallClock) Accept(node string, client driver.End) (driver.End, error) {
	for range w.instance.members {
		m := w.instance.members[w.roundRobin.next(node, len(w.instance.members))]
		socket, err := m.dial(m.client)
		if err == nil {
			return w.relay(socket, &wallClockConn{End: client, server: w, opened: lastSeen{node, w.env.Elapsed()}}), nil
		}
	}
	if err := w.instance.check(); err != nil {
		return nil, err
	}
	return nil, driver.ErrRefused
}

// relay is driver.Relay with a queue in front. A write to the socket waits for
// the TLS handshake, and the scheduler must not wait for a stalled member.
func (w *wallClock) relay(socket net.Conn, client driver.End) driver.End {
	queue := driver.NewConn(driver.Relay(socket, client), socket.LocalAddr(), socket.RemoteAddr())
	context.AfterFunc(w.ctx, func() { _ = queue.Close() })
	go func() {
		defer queue.Close()
		_, _ = io.Copy(queue, queue)
	}()
	return queue.Inbox()
}

// A wallClockConn notes the session that the server grants on its way to the client.
type wallClockConn struct {
	driver.End
	handshake
	server *wallClock
	opened lastSeen
}

func (c *wallClockConn) Send(b []byte) error {
	id := c.session(b)
	if id != 0 && c.server.reportSessions {
		c.server.mu.Lock()
		if _, known := c.server.sessions[id]; !known {
			c.server.sessions[id] = c.opened
		}
		c.server.mu.Unlock()
	}
	return c.End.Send(b)
}

// watch looks at the members and their sessions until the case ends. If a member
// fails, it ends the case and whatever waits for the members.
func (w *wallClock) watch() {
	ticker := time.NewTicker(statusInterval)
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		w.checkSessions()
		if err := w.instance.check(); err != nil {
			w.env.Fail(err)
			w.stop()
			return
		}
	}
}

// checkSessions reports the sessions that have ended, and returns whether it
// could tell for every one.
func (w *wallClock) checkSessions() (certain bool) {
	w.polling.Lock()
	defer w.polling.Unlock()
	// Only a session that was granted before a poll began must be in its status.
	w.mu.Lock()
	known := maps.Clone(w.sessions)
	w.mu.Unlock()
	began := w.env.Elapsed()
	first := pollStatus(w.instance.members)
	// A dump can miss a session that is being touched, so an absence is checked again.
	second := sync.OnceValue(func() status { return pollStatus(w.instance.members) })
	certain = true
	for id, last := range known {
		ended := first.dead(id) && second().dead(id)
		w.mu.Lock()
		switch {
		case ended:
			delete(w.sessions, id)
			w.env.SessionEnded(last.node, id, last.at)
		case first.alive(id):
			w.sessions[id] = lastSeen{last.node, began}
		default:
			certain = false
		}
		w.mu.Unlock()
	}
	return certain
}

// Kill implements driver.Restarter, for every member. ZooKeeper always persists
// its sessions and their nodes, so it has nothing to forget.
func (w *wallClock) Kill(bool) error {
	// The kill must not hide a member that had already failed.
	if err := w.instance.awaitResponsive(); err != nil {
		return err
	}
	for _, m := range w.instance.members {
		m.kill()
	}
	return nil
}

// Start implements driver.Restarter.
func (w *wallClock) Start() error { return w.instance.startAll(w.ctx) }

// Poll implements driver.SessionPoller.
func (w *wallClock) Poll() error {
	for deadline := watchdog.After(w.instance.limit); !deadline.Passed(); time.Sleep(statusInterval) {
		if w.checkSessions() {
			return nil
		}
		if err := w.instance.check(); err != nil {
			return err
		}
	}
	return w.instance.explain(errors.New("the servers do not say which sessions are alive"))
}

func (w *wallClock) Finish() error {
	defer w.entry.Release()
	w.stop()
	w.watching.Wait()
	return w.instance.awaitResponsive()
}
