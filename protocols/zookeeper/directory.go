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

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

var errExpired = errors.New("the session expired, and its node is gone")

// offlineWait is the least wait between checks of a client that is reconnecting.
const offlineWait = 100 * time.Millisecond

var openACL = zk.WorldACL(zk.PermAll)

// A directory is a lock's parent node. Its children are the contenders for the lock,
// in the order in which they were created.
type directory struct {
	node   *sim.Node
	client *client
	parent string
}

// A contender is one attempt's ephemeral node, named ID-MODE-SEQUENCE.
type contender struct {
	id      string
	name    string
	zxid    int64 // of the transaction that created it
	session int64
}

// The modes of a contender.
const (
	exclusive = "-write-"
	shared    = "-read-"
)

func lockPath(n *sim.Node) string { return "/lock-" + url.PathEscape(n.LockName()) }

func (d *directory) path(name string) string { return d.parent + "/" + name }

// join adds a contender at the end of the queue. If a reply is lost the node may exist under a
// name that we never learnt, so the name starts with an id to find it by.
func (d *directory) join(ctx context.Context, mode string) (contender, error) {
	for !d.client.online() {
		jitter := time.Duration(d.node.Rand().Int64N(int64(offlineWait)))
		if !retry.Sleep(ctx, offlineWait+jitter) {
			return contender{}, sim.ErrBusy
		}
	}
	c := contender{id: retry.AttemptID(d.node)}
	path, err := d.create(c.id + mode)
	if err != nil {
		d.deleteLater(c)
		return contender{}, err
	}
	_, stat, err := d.client.Get(path)
	if err != nil {
		d.deleteLater(c)
		return contender{}, err
	}
	c.name = strings.TrimPrefix(path, d.path(""))
	c.zxid = stat.Czxid
	c.session = stat.EphemeralOwner
	return c, nil
}

// create makes an ephemeral sequential node, and its parent if that is missing.
func (d *directory) create(prefix string) (string, error) {
	for {
		path, err := d.client.Create(d.path(prefix), nil, zk.FlagEphemeralSequential, openACL)
		if !errors.Is(err, zk.ErrNoNode) {
			return path, err
		}
		_, err = d.client.Create(d.parent, nil, zk.FlagPersistent, openACL)
		if err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return "", err
		}
	}
}

// blocker returns the nearest contender ahead that c must wait for, or "" if c
// holds the lock. Only shared contenders do not block each other.
func (d *directory) blocker(c contender) (string, error) {
	names, _, err := d.client.Children(d.parent)
	if err != nil {
		return "", err
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sequence(a), sequence(b)) })
	// The client opens a new session by itself, so ours may be missing.
	ours := slices.Index(names, c.name)
	if ours < 0 {
		return "", errExpired
	}
	for _, name := range slices.Backward(names[:ours]) {
		if strings.Contains(name, exclusive) || strings.Contains(c.name, exclusive) {
			return name, nil
		}
	}
	return "", nil
}

// sequence is the number that the server appended. It has a fixed width, so it sorts as text.
func sequence(name string) string { return name[strings.LastIndex(name, "-")+1:] }

// watch waits for a contender to go, and returns sim.ErrBusy if ctx ends first.
// Each waiter watches one node, so a release wakes only those who are next.
func (d *directory) watch(ctx context.Context, name string) error {
	_, _, gone, err := d.client.GetW(d.path(name))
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

// giveUp removes the contender of an attempt that failed with err. After an error from
// the client there is no connection to do that on, so it is done in the background.
func (d *directory) giveUp(c contender, err error) (sim.Grant, error) {
	if errors.Is(err, sim.ErrBusy) {
		_ = d.leave(c)
	} else {
		d.deleteLater(c)
	}
	return sim.Grant{}, err
}

// leave deletes a contender, or returns sim.ErrNotHeld if it had gone.
func (d *directory) leave(c contender) error {
	err := d.client.Delete(d.path(c.name), -1)
	if errors.Is(err, zk.ErrNoNode) {
		return sim.ErrNotHeld
	}
	if err != nil {
		d.deleteLater(c)
	}
	return err
}

// deleteLater deletes, in the background, whatever node has c's id. A
// session outlives its connections, so such a node would block the queue for good.
func (d *directory) deleteLater(c contender) {
	retry.InBackground(d.node, func(context.Context) error {
		if !d.client.online() {
			return zk.ErrNoServer
		}
		// After a reconnection this server may not yet have heard of the node.
		if _, err := d.client.Sync(d.parent); err != nil {
			return err
		}
		names, _, err := d.client.Children(d.parent)
		i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, c.id) })
		if i >= 0 {
			err = d.client.Delete(d.path(names[i]), -1)
		}
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		return err
	})
}
