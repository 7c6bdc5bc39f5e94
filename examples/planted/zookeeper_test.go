package planted_test

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

// zkLine is a line of ephemeral nodes, each named ID-SEQUENCE. It is sound until one of its flags is set.
type zkLine struct {
	n       *sim.Node
	c       *zk.Conn
	dir, id string
	name    string

	mu   sync.Mutex
	lost chan struct{} // closed, through once, when the session is in doubt
	once sync.Once

	trustWatch, keepOnce bool
}

func onZooKeeper(change func(*zkLine)) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{zookeeper.Server()}, Lease: sim.Session, Open: func(n *sim.Node) (sim.Lock, error) {
		c, events, err := zookeeper.Client(n)
		if err != nil {
			return nil, err
		}
		l := &zkLine{n: n, c: c, dir: "/lock-" + url.PathEscape(n.LockName()), lost: make(chan struct{})}
		change(l)
		for e := range events {
			if e.State == zk.StateHasSession {
				go l.follow(events)
				return l, nil
			}
		}
		return nil, zk.ErrClosing
	}}
}

// follow closes lost at a disconnection, and replaces it once there is a session again.
func (l *zkLine) follow(events <-chan zk.Event) {
	for e := range events {
		if e.Type != zk.EventSession {
			continue
		}
		l.mu.Lock()
		switch e.State {
		case zk.StateDisconnected, zk.StateExpired:
			l.once.Do(func() { close(l.lost) })
		case zk.StateHasSession:
			l.lost = make(chan struct{})
			if !l.keepOnce {
				l.once = sync.Once{}
			}
		}
		l.mu.Unlock()
	}
}

func (l *zkLine) nextLoss() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lost
}

func (l *zkLine) Acquire(ctx context.Context) (sim.Grant, error) {
	for l.c.State() != zk.StateHasSession {
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return sim.Grant{}, sim.ErrBusy
		}
	}
	l.id = retry.AttemptID(l.n)
	err := l.join()
	var g sim.Grant
	if err == nil {
		g, err = l.wait(ctx)
	}
	if err != nil {
		l.leaveLater(l.id)
	}
	return g, err
}

func (l *zkLine) join() error {
	acl := zk.WorldACL(zk.PermAll)
	for {
		made, err := l.c.Create(l.dir+"/"+l.id+"-", nil, zk.FlagEphemeralSequential, acl)
		if !errors.Is(err, zk.ErrNoNode) {
			l.name = path.Base(made)
			return err
		}
		if _, err := l.c.Create(l.dir, nil, zk.FlagPersistent, acl); err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return err
		}
	}
}

func (l *zkLine) wait(ctx context.Context) (sim.Grant, error) {
	for {
		g := sim.Grant{Session: l.c.SessionID(), Lost: l.nextLoss()}
		names, _, err := l.c.Children(l.dir)
		if err != nil {
			return sim.Grant{}, err
		}
		slices.SortFunc(names, func(a, b string) int { return strings.Compare(a[len(l.id):], b[len(l.id):]) })
		place := slices.Index(names, l.name)
		if place < 0 {
			return sim.Grant{}, errExpired
		}
		if place == 0 {
			return g, nil
		}
		_, _, changed, err := l.c.GetW(l.dir + "/" + names[place-1])
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil {
			return sim.Grant{}, err
		}
		select {
		case <-ctx.Done():
			return sim.Grant{}, ctx.Err()
		case e := <-changed:
			if e.Type == zk.EventNodeDeleted && l.trustWatch {
				return g, nil
			}
		}
	}
}

func (l *zkLine) Release(context.Context) error {
	err := l.c.Delete(l.dir+"/"+l.name, -1)
	if errors.Is(err, zk.ErrNoNode) {
		return sim.ErrNotHeld
	}
	if err != nil {
		l.leaveLater(l.id)
	}
	return err
}

// leaveLater deletes, in the background, whatever node has this id.
func (l *zkLine) leaveLater(id string) {
	retry.InBackground(l.n, func(context.Context) error {
		if l.c.State() != zk.StateHasSession {
			return zk.ErrNoServer
		}
		names, _, err := l.c.Children(l.dir)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, id) }); i >= 0 {
			err = l.c.Delete(l.dir+"/"+names[i], -1)
		}
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		return err
	})
}

// Bug: a waiter takes the deletion of the node ahead of it for its turn,
// though that may have been another waiter who gave up.
func noSecondLook(fixed bool) sim.Protocol {
	return onZooKeeper(func(l *zkLine) { l.trustWatch = !fixed })
}

// Bug: a reconnection replaces the channel that tells of a loss, but not the sync.Once
// that closes it, so only the first disconnection is ever reported.
func spentOnce(fixed bool) sim.Protocol {
	return onZooKeeper(func(l *zkLine) { l.keepOnce = !fixed })
}
