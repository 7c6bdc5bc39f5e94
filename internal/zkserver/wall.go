package zkserver

import (
	"context"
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

// checkSessions reports the sessions that have ended, and whether it could tell.
func (w *wall) checkSessions() (decisive bool) {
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
	for id, last := range known {
		ended := first.dead(id) && second().dead(id)
		w.mu.Lock()
		if ended {
			delete(w.sessions, id)
			w.env.SessionEnded(last.node, id, last.at)
		} else if first.alive(id) {
			w.sessions[id] = sighting{last.node, began}
		}
		w.mu.Unlock()
	}
	return first.decisive()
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

func (w *wall) Finish() error {
	if w.stop == nil {
		return nil
	}
	w.stop()
	w.watching.Wait()
	// A session whose end went unreported would make the next grant look wrong.
	for !w.checkSessions() {
		if err := w.stock.ready(context.Background()); err != nil {
			return err
		}
	}
	return w.stock.died()
}
