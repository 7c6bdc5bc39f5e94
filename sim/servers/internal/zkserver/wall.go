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

// wall is stock servers for one case.
type wall struct {
	stock  *stock
	entry  *process.Entry[instance] // held from Begin to Finish
	report bool                     // whether to report sessions that end
	env    driver.Env
	turns  turns // only the scheduler uses it

	ctx      context.Context // ends with the case
	stop     context.CancelFunc
	watching sync.WaitGroup
	counting sync.Mutex // one census at a time

	mu       sync.Mutex
	sessions map[int64]sighting
}

// A sighting is the last time that a session was certainly alive.
type sighting struct {
	node string
	at   time.Duration
}

func (w *wall) Begin(env driver.Env) error {
	w.entry.Hold()
	w.env, w.turns, w.sessions = env, turns{}, map[int64]sighting{}
	w.ctx, w.stop = context.WithCancel(context.Background())
	w.watching.Go(w.watch)
	if err := w.stock.wipe(w.ctx); err != nil {
		return w.stock.explain(fmt.Errorf("emptying %s: %w", name, err))
	}
	return nil
}

func (w *wall) Accept(node string, client driver.End) (driver.End, error) {
	for range w.stock.members {
		m := w.stock.members[w.turns.next(node, len(w.stock.members))]
		socket, err := m.dial(m.client)
		if err == nil {
			return w.relay(socket, &wallConn{End: client, wall: w, opened: sighting{node, w.env.Elapsed()}}), nil
		}
	}
	if err := w.stock.check(); err != nil {
		return nil, err
	}
	return nil, driver.ErrRefused
}

// relay is driver.Relay with a queue in front. A write to the socket waits for
// the TLS handshake, and the scheduler must not wait for a stalled member.
func (w *wall) relay(socket net.Conn, client driver.End) driver.End {
	queue := driver.NewConn(driver.Relay(socket, client), socket.LocalAddr(), socket.RemoteAddr())
	context.AfterFunc(w.ctx, func() { _ = queue.Close() })
	go func() {
		defer queue.Close()
		_, _ = io.Copy(queue, queue)
	}()
	return queue.Inbox()
}

// A wallConn notes the session that the server grants on its way to the client.
type wallConn struct {
	driver.End
	handshake
	wall   *wall
	opened sighting
}

func (c *wallConn) Send(b []byte) error {
	if id := c.session(b); id != 0 && c.wall.report {
		c.wall.mu.Lock()
		if _, known := c.wall.sessions[id]; !known {
			c.wall.sessions[id] = c.opened
		}
		c.wall.mu.Unlock()
	}
	return c.End.Send(b)
}

// watch looks at the members and their sessions until the case ends. If a member
// fails, it ends the case and whatever waits for the members.
func (w *wall) watch() {
	ticker := time.NewTicker(censusEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		w.checkSessions()
		if err := w.stock.check(); err != nil {
			w.env.Fail(err)
			w.stop()
			return
		}
	}
}

// checkSessions reports the sessions that have ended, and returns whether it
// could tell for every one.
func (w *wall) checkSessions() (certain bool) {
	w.counting.Lock()
	defer w.counting.Unlock()
	// Only a session that was granted before a census began must be in it.
	w.mu.Lock()
	known := maps.Clone(w.sessions)
	w.mu.Unlock()
	began := w.env.Elapsed()
	first := takeCensus(w.stock.members)
	// A dump can miss a session that is being touched, so an absence is checked again.
	second := sync.OnceValue(func() census { return takeCensus(w.stock.members) })
	certain = true
	for id, last := range known {
		ended := first.dead(id) && second().dead(id)
		w.mu.Lock()
		switch {
		case ended:
			delete(w.sessions, id)
			w.env.SessionEnded(last.node, id, last.at)
		case first.alive(id):
			w.sessions[id] = sighting{last.node, began}
		default:
			certain = false
		}
		w.mu.Unlock()
	}
	return certain
}

// Kill implements driver.Restarter, for every member. ZooKeeper always persists
// its sessions and their nodes, so it has nothing to forget.
func (w *wall) Kill(bool) error {
	// The kill must not hide a member that had already failed.
	if err := w.stock.rollCall(); err != nil {
		return err
	}
	for _, m := range w.stock.members {
		m.kill()
	}
	return nil
}

// Start implements driver.Restarter.
func (w *wall) Start() error { return w.stock.ready(w.ctx) }

// Poll implements driver.SessionPoller.
func (w *wall) Poll() error {
	for deadline := watchdog.After(formLimit); !deadline.Passed(); time.Sleep(censusEvery) {
		if w.checkSessions() {
			return nil
		}
		if err := w.stock.check(); err != nil {
			return err
		}
	}
	return w.stock.explain(errors.New("the servers do not say which sessions are alive"))
}

func (w *wall) Finish() error {
	defer w.entry.Release()
	w.stop()
	w.watching.Wait()
	return w.stock.rollCall()
}
