package etcd

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/server/v3/lease"

	"github.com/locksim/locksim/internal/child"
	"github.com/locksim/locksim/internal/seam"
)

const (
	// startup is how long Begin takes on simulated time. It covers the longest
	// first election, and its odd part keeps the case off etcd's ticks.
	startup = 3*time.Second + 137*time.Microsecond
	// bootGap puts the members' 100 ms ticks out of step, so that no two of
	// them stand for election at the same instant.
	bootGap = 31*time.Millisecond + 13*time.Microsecond
	// patience bounds the wait for members that nothing is troubling.
	patience = 30 * time.Second
	// glance is how often that wait looks at them.
	glance = 50*time.Millisecond + 7*time.Microsecond
	// drain outlasts the naps of requests that were in flight at the end.
	drain = 100 * time.Millisecond
)

// A server is the members that stand behind one address for one case.
type server struct {
	spec seam.Spec
	dir  *child.Dir
	size int

	env      seam.Env
	sessions *sessions // nil unless the spec asks for them
	members  []*member
	turns    map[string]int // for each node, the member to try next
	faults   atomic.Int32   // how many are in force
	killedAt time.Duration

	// busy is held while members start or stop. It is not a mutex because its
	// holder sleeps, and waiting for a mutex would freeze simulated time.
	busy     chan struct{}
	finished chan struct{}
}

// A member is one etcd's place in the cluster, which outlives its processes.
type member struct {
	index   int
	process atomic.Pointer[process] // nil while it is down
	kills   int                     // faults that keep it down
	gate    gate
}

func (s *server) Begin(env seam.Env) error {
	begun := time.Now()
	s.env, s.turns = env, map[string]int{}
	s.busy, s.finished = make(chan struct{}, 1), make(chan struct{})
	if s.spec.Sessions {
		s.sessions = &sessions{env: env, owners: map[lease.LeaseID]string{}}
	}
	for i := range s.size {
		s.members = append(s.members, &member{index: i, kills: 1, gate: gate{env: env}})
	}
	if err := s.revive(s.members...); err != nil {
		return err
	}
	if s.spec.Wall {
		return s.awaitWhole(patience)
	}
	time.Sleep(startup - time.Since(begun))
	return s.awaitWhole(0)
}

// Accept spreads the nodes over the members, and moves a node on to the next
// member each time that it connects, as a load balancer would.
func (s *server) Accept(node string, client seam.End) (seam.End, error) {
	if _, known := s.turns[node]; !known {
		s.turns[node] = len(s.turns)
	}
	for range s.members {
		m := s.members[s.turns[node]%s.size]
		s.turns[node]++
		if p := m.process.Load(); p.ready() {
			end, err := p.clients.admit(address(node), m.gate.guard(client))
			if err != nil {
				return nil, err
			}
			return m.gate.guard(end), nil
		}
	}
	return nil, seam.ErrRefused
}

// Kill kills every member. etcd always keeps its log, so it cannot forget.
func (s *server) Kill(bool) error {
	s.faults.Add(1)
	s.killedAt = s.env.Elapsed()
	s.kill(s.members...)
	return nil
}

func (s *server) Start() error {
	if err := s.revive(s.members...); err != nil {
		return err
	}
	if err := s.endFault(); err != nil {
		return err
	}
	if p := s.leader().process.Load(); s.sessions != nil && p.ready() && p.leads() {
		s.sessions.reconcile(p, s.killedAt)
	}
	return nil
}

func (s *server) Finish() error {
	if s.finished == nil {
		return s.dir.Remove()
	}
	close(s.finished)
	s.kill(s.members...)
	if !s.spec.Wall {
		time.Sleep(drain)
	}
	return s.dir.Remove()
}

func (s *server) kill(members ...*member) {
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	for _, m := range members {
		m.kills++
		if p := m.process.Swap(nil); p != nil {
			p.kill()
		}
	}
}

// revive undoes one kill, and starts those members that no other keeps down.
func (s *server) revive(members ...*member) error {
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	for _, m := range members {
		if m.kills--; m.kills > 0 {
			continue
		}
		time.Sleep(bootGap)
		p, err := s.boot(m.index)
		if err != nil {
			return err
		}
		m.process.Store(p)
	}
	return nil
}

// endFault waits for the members to recover, unless another fault is in force,
// whose end will do the waiting.
func (s *server) endFault() error {
	s.faults.Add(-1)
	return s.awaitWhole(patience)
}

func (s *server) awaitWhole(limit time.Duration) error {
	for began := time.Now(); s.faults.Load() == 0; {
		err := s.whole()
		if err == nil {
			break
		}
		if time.Since(began) >= limit {
			return fmt.Errorf("etcd did not form a cluster of %d in time: %w", s.size, err)
		}
		if !s.sleep(glance) {
			break
		}
	}
	return nil
}

// whole says why the members do not all serve under one leader, or returns nil.
func (s *server) whole() error {
	leader := s.leader().process.Load()
	if !leader.leads() {
		return errors.New("no member is the leader")
	}
	for _, m := range s.members {
		if p := m.process.Load(); !p.ready() || p.etcd.Server.Leader() != leader.etcd.Server.MemberID() {
			return fmt.Errorf("member %d does not follow the leader", m.index)
		}
	}
	return nil
}

// leader returns the member that leads in the latest term or, if none leads,
// the first.
func (s *server) leader() *member {
	leader, term := s.members[0], uint64(0)
	for _, m := range s.members {
		if p := m.process.Load(); p.leads() && p.etcd.Server.Term() >= term {
			leader, term = m, p.etcd.Server.Term()
		}
	}
	return leader
}

// sleep waits for d, and reports false if the case ended first.
func (s *server) sleep(d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-s.finished:
		return false
	}
}
