package zkserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// statusInterval is how closely a session's end is timed from outside.
const statusInterval = 100 * time.Millisecond

// wallClockInstance is one unmodified server, or an ensemble of them, on the wall clock.
type wallClockInstance struct {
	dir      *process.Dir
	members  []*member
	proxy    *peerProxy
	limit    time.Duration // of each wait for a status
	password string        // the superuser's, who may delete nodes whatever their ACLs
	failed   atomic.Bool   // an error has been reported, so the servers are to be replaced
}

// startWallClock returns servers that are serving, or an error with nothing left running.
func startWallClock(ctx context.Context, in installation, size int, t timing, limit time.Duration) (s *wallClockInstance, err error) {
	// Another program can take a port between our choosing it and the server's start.
	for range 3 {
		s, err = tryWallClock(ctx, in, size, t, limit)
		portTaken := err != nil && strings.Contains(err.Error(), "Address already in use")
		if !portTaken {
			break
		}
	}
	return s, err
}

func tryWallClock(ctx context.Context, in installation, size int, t timing, limit time.Duration) (*wallClockInstance, error) {
	dir, err := newDir()
	if err != nil {
		return nil, err
	}
	s := &wallClockInstance{dir: dir, proxy: newPeerProxy(), limit: limit, password: rand.Text()}
	err = s.configure(in, size, t)
	if err == nil {
		err = s.startAll(ctx)
	}
	if err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

func (s *wallClockInstance) configure(in installation, size int, t timing) (err error) {
	config, err := newCertificate(s.dir)
	if err != nil {
		return err
	}
	for id := 1; id <= size; id++ {
		m, err := newMember(id, s.dir, config)
		if err != nil {
			return err
		}
		s.members = append(s.members, m)
	}
	var peers map[*member][]string
	if size > 1 {
		peers, err = s.proxy.join(s.members)
		if err != nil {
			return err
		}
	}
	superuser := "-Dzookeeper.DigestAuthenticationProvider.superDigest=" + zk.DigestACL(zk.PermAll, "super", s.password)[0].ID
	for _, m := range s.members {
		if err := m.configure(in, t, peers[m], superuser); err != nil {
			return err
		}
	}
	return nil
}

// Check implements process.Reusable. It also starts the members that the last case left down.
func (s *wallClockInstance) Check(ctx context.Context) error {
	if s.failed.Load() {
		return process.ErrDirty
	}
	return s.startAll(ctx)
}

// startAll starts the members that are down, and waits until all serve.
func (s *wallClockInstance) startAll(ctx context.Context) error {
	for _, m := range s.members {
		if err := m.start(); err != nil {
			return err
		}
	}
	_, err := s.await(ctx, status.healthy)
	return err
}

// await returns the first status for which wanted is true.
func (s *wallClockInstance) await(ctx context.Context, wanted func(status) bool) (status, error) {
	for deadline := watchdog.After(s.limit); ; time.Sleep(statusInterval) {
		if err := errors.Join(ctx.Err(), s.check()); err != nil {
			return status{}, err
		}
		c := pollStatus(s.members)
		if wanted(c) {
			return c, nil
		}
		if deadline.Passed() {
			return c, s.explain(fmt.Errorf("%s did not form within %v: %d of %d servers are serving", name, s.limit, c.answers, c.members))
		}
	}
}

// awaitResponsive returns when every member that should be running has shown that it is.
func (s *wallClockInstance) awaitResponsive() error {
	_, err := s.await(context.Background(), func(status) bool { return !slices.ContainsFunc(s.members, (*member).silent) })
	if err != nil {
		return err
	}
	return s.check()
}

// check returns an error if a member has died or frozen.
func (s *wallClockInstance) check() error {
	for _, m := range s.members {
		if err := m.check(); err != nil {
			s.failed.Store(true)
			return err
		}
	}
	return nil
}

// explain adds the members' logs to an error, after which they are not trusted again.
func (s *wallClockInstance) explain(err error) error {
	s.failed.Store(true)
	for _, m := range s.members {
		err = errors.Join(err, m.ifUp(func(p *process.Process) error { return p.Explain(errors.New("still running")) }))
	}
	return err
}

// reset deletes every node that a case made. Earlier sessions are left to
// expire: they have no clients and now own nothing.
func (s *wallClockInstance) reset(ctx context.Context) error {
	first := s.members[0]
	dial := func(string, string, time.Duration) (net.Conn, error) { return first.dial(first.client) }
	silent := log.New(io.Discard, "", 0)
	conn, _, err := zk.Connect([]string{loopback(first.client)}, time.Minute, zk.WithDialer(dial), zk.WithLogger(silent))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	if err := conn.AddAuth("digest", []byte("super:"+s.password)); err != nil {
		return err
	}
	if _, err := conn.Sync("/"); err != nil {
		return err
	}
	return deleteUnder(conn, "/")
}

func deleteUnder(conn *zk.Conn, parent string) error {
	children, _, err := conn.Children(parent)
	if err != nil {
		return err
	}
	for _, child := range children {
		node := path.Join(parent, child)
		if node == "/zookeeper" {
			continue
		}
		err = deleteUnder(conn, node)
		if err == nil {
			err = conn.Delete(node, -1)
		}
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
}

func (s *wallClockInstance) newCase(spec driver.Spec, entry *process.Entry[instance]) driver.Server {
	w := &wallClock{instance: s, entry: entry, reportSessions: spec.Sessions}
	if spec.Cluster {
		return &wallClockEnsemble{wallClock: w}
	}
	return w
}

// Discard implements process.Reusable.
func (s *wallClockInstance) Discard() {
	s.proxy.close()
	_ = s.dir.Remove() // it goes with this process in any case
}
