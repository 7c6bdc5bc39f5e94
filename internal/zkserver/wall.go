package zkserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/seam"
)

// wall is stock servers for one case.
type wall struct {
	stock  *stock
	report bool // whether to report sessions that end
	env    seam.Env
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

func (w *wall) Begin(env seam.Env) error {
	w.env, w.turns, w.sessions = env, turns{}, map[int64]sighting{}
	w.ctx, w.stop = context.WithCancel(context.Background())
	if err := w.stock.wipe(); err != nil {
		return w.stock.explain(fmt.Errorf("emptying %s: %w", name, err))
	}
	w.watching.Go(w.watch)
	return nil
}

func (w *wall) Accept(node string, client seam.End) (seam.End, error) {
	for range w.stock.members {
		socket, err := net.DialTimeout("tcp", loopback(w.stock.members[w.turns.next(node, len(w.stock.members))].client), askLimit)
		if err == nil {
			context.AfterFunc(w.ctx, func() { _ = socket.Close() })
			return seam.Relay(socket, &wallConn{End: client, wall: w, opened: sighting{node, w.env.Elapsed()}}), nil
		}
	}
	if err := w.stock.died(); err != nil {
		return nil, err
	}
	return nil, seam.ErrRefused
}

// A wallConn notes the session that the server grants on its way to the client.
type wallConn struct {
	seam.End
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

func (w *wall) watch() {
	ticker := time.NewTicker(censusEvery)
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		if err := w.stock.died(); err != nil {
			w.env.Fail(err)
			return
		}
		w.checkSessions()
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
	if len(known) == 0 {
		return true
	}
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

// Kill implements seam.Restarter, for every member. ZooKeeper always persists
// its sessions and their nodes, so it has nothing to forget.
func (w *wall) Kill(bool) error {
	for _, m := range w.stock.members {
		m.kill()
	}
	return nil
}

// Start implements seam.Restarter.
func (w *wall) Start() error { return w.stock.ready(w.ctx) }

// CatchUp implements seam.Onlooker.
func (w *wall) CatchUp() error {
	for deadline := time.Now().Add(formLimit); time.Now().Before(deadline); time.Sleep(censusEvery) {
		if w.checkSessions() {
			return nil
		}
		if err := w.stock.died(); err != nil {
			return err
		}
	}
	return w.stock.explain(errors.New("the servers do not say which sessions are alive"))
}

func (w *wall) Finish() error {
	w.stop()
	w.watching.Wait()
	return w.stock.died()
}
