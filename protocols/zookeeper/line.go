package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

var errExpired = errors.New("the session expired, and its node is gone")

// offlineWait is the least time between looks at a client that is reconnecting.
const offlineWait = 100 * time.Millisecond

var openACL = zk.WorldACL(zk.PermAll)

// A line is the children of one node, in the order in which they were created.
type line struct {
	n      *sim.Node
	client *client
	dir    string
}

// A place is one try's ephemeral node in a line, named ID-MODE-SEQUENCE.
type place struct {
	id      string
	name    string
	zxid    int64 // of the transaction that created it
	session int64
}

// The modes of a place.
const (
	exclusive = "-write-"
	shared    = "-read-"
)

func lockPath(n *sim.Node) string { return "/lock-" + url.PathEscape(n.LockName()) }

func (l *line) path(name string) string { return l.dir + "/" + name }

// join adds a place at the end. If a reply is lost the node may exist under a
// name that we never learnt, so the name starts with an id to find it by.
func (l *line) join(ctx context.Context, mode string) (place, error) {
	for !l.client.online() {
		if !recipe.Sleep(ctx, offlineWait+time.Duration(l.n.Rand().Int64N(int64(offlineWait)))) {
			return place{}, sim.ErrBusy
		}
	}
	p := place{id: recipe.Owner(l.n)}
	path, err := l.create(p.id + mode)
	if err != nil {
		l.sweep(p)
		return place{}, err
	}
	_, stat, err := l.client.Get(path)
	if err != nil {
		l.sweep(p)
		return place{}, err
	}
	p.name, p.zxid, p.session = strings.TrimPrefix(path, l.path("")), stat.Czxid, stat.EphemeralOwner
	return p, nil
}

func (l *line) create(prefix string) (string, error) {
	for {
		path, err := l.client.Create(l.path(prefix), nil, zk.FlagEphemeralSequential, openACL)
		if !errors.Is(err, zk.ErrNoNode) {
			return path, err
		}
		if _, err := l.client.Create(l.dir, nil, zk.FlagPersistent, openACL); err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return "", err
		}
	}
}

// blocker returns the nearest place ahead that p must wait for, or "" if p
// holds the lock. Only shared places do not block each other.
func (l *line) blocker(p place) (string, error) {
	names, _, err := l.client.Children(l.dir)
	if err != nil {
		return "", err
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sequence(a), sequence(b)) })
	// The client opens a new session by itself, so ours may be missing.
	ours := slices.Index(names, p.name)
	if ours < 0 {
		return "", errExpired
	}
	for _, name := range slices.Backward(names[:ours]) {
		if strings.Contains(name, exclusive) || strings.Contains(p.name, exclusive) {
			return name, nil
		}
	}
	return "", nil
}

// sequence is the number that the server appended, which has a fixed width.
func sequence(name string) string { return name[strings.LastIndex(name, "-")+1:] }

// watch waits for a place to go, and returns sim.ErrBusy if ctx ends first.
// Each waiter watches one node, so a release wakes only those who are next.
func (l *line) watch(ctx context.Context, name string) error {
	_, _, gone, err := l.client.GetW(l.path(name))
	switch {
	case ctx.Err() != nil:
		return sim.ErrBusy
	case errors.Is(err, zk.ErrNoNode):
		return nil
	case err != nil:
		return err
	}
	select {
	case event := <-gone:
		return event.Err
	case <-ctx.Done():
		return sim.ErrBusy
	}
}

// giveUp removes the place of a try that failed with err. After an error from
// the client there is no connection to do that on, so it is left to the sweep.
func (l *line) giveUp(p place, err error) (sim.Grant, error) {
	if errors.Is(err, sim.ErrBusy) {
		_ = l.leave(p)
	} else {
		l.sweep(p)
	}
	return sim.Grant{}, err
}

// leave deletes a place, or returns sim.ErrNotHeld if it had gone.
func (l *line) leave(p place) error {
	err := l.client.Delete(l.path(p.name), -1)
	if errors.Is(err, zk.ErrNoNode) {
		return sim.ErrNotHeld
	}
	if err != nil {
		l.sweep(p)
	}
	return err
}

// sweep keeps trying, in the background, to delete whatever node has p's id. A
// session outlives its connections, so such a node would block the line for good.
func (l *line) sweep(p place) {
	recipe.KeepTrying(l.n, func(context.Context) error {
		if !l.client.online() {
			return zk.ErrNoServer
		}
		// After a reconnection this server may not yet have heard of the node.
		if _, err := l.client.Sync(l.dir); err != nil {
			return err
		}
		names, _, err := l.client.Children(l.dir)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, p.id) }); i >= 0 {
			err = l.client.Delete(l.path(names[i]), -1)
		}
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		return err
	})
}
