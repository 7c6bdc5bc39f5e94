package etcd

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const (
	// bootGap puts the members' ticks out of step, so that no two of
	// them stand for election at the same instant.
	bootGap = 31*time.Millisecond + 13*time.Microsecond
	// pollInterval is how often a wait for the members looks at them.
	pollInterval = 50*time.Millisecond + 7*time.Microsecond
	// drain outlasts the sleeps of requests that were in flight at the end.
	drain = 100 * time.Millisecond
)

// A server is the members that stand behind one address for one case. The
// engine gives it one fault at a time.
type server struct {
	spec     driver.Spec
	dir      *process.Dir
	size     int
	settings string
	timing

	env        driver.Env
	sessions   *sessions   // nil unless the spec asks for them
	inspection *inspection // likewise
	members    []*member
	nextMember map[string]int // for each node, the member to try next
	killedAt   time.Duration
}

// A member is one etcd's place in the cluster, which outlives its processes.
type member struct {
	index   int
	process atomic.Pointer[instance] // nil while it is down
	gate    gate
}

func (s *server) Begin(env driver.Env) error {
	begun := time.Now()
	s.env, s.nextMember = env, map[string]int{}
	if s.spec.Sessions {
		s.sessions = &sessions{env: env, owners: newOwners()}
	}
	if s.spec.Inspect {
		s.inspection = &inspection{owners: newOwners()}
	}
	for i := range s.size {
		s.members = append(s.members, &member{index: i, gate: gate{env: env}})
	}
	if err := s.start(s.members...); err != nil {
		return err
	}
	if s.spec.Wall {
		return s.awaitHealthy(s.formLimit())
	}
	time.Sleep(s.startup() - time.Since(begun))
	return s.awaitHealthy(0)
}

// Accept spreads the nodes over the members, and moves a node on to the next
// member each time that it connects, as a load balancer would.
func (s *server) Accept(node string, client driver.End) (driver.End, error) {
	if _, known := s.nextMember[node]; !known {
		s.nextMember[node] = len(s.nextMember)
	}
	for range s.members {
		m := s.members[s.nextMember[node]%s.size]
		s.nextMember[node]++
		p := m.process.Load()
		if !p.ready() {
			continue
		}
		end, err := p.clients.admit(address(node), m.gate.wrap(client))
		if err != nil {
			return nil, err
		}
		client.(driver.Socket).SetKeepAlive(tcpKeepAlive)
		return m.gate.wrap(countedEnd{end, &p.arrivals}), nil
	}
	return nil, driver.ErrRefused
}

// Kill kills every member. etcd always keeps its log, so it cannot forget.
func (s *server) Kill(bool) error {
	s.killedAt = s.env.Elapsed()
	s.kill(s.members...)
	return nil
}

func (s *server) Start() error {
	if err := s.start(s.members...); err != nil {
		return err
	}
	if err := s.awaitHealthy(s.formLimit()); err != nil {
		return err
	}
	if s.sessions != nil {
		s.sessions.reconcile(s.leader().process.Load(), s.killedAt)
	}
	return nil
}

func (s *server) Finish() error {
	s.kill(s.members...)
	if !s.spec.Wall {
		time.Sleep(drain)
	}
	return s.dir.Remove()
}

func (s *server) kill(members ...*member) {
	for _, m := range members {
		p := m.process.Swap(nil)
		if p != nil {
			p.kill()
		}
	}
}

func (s *server) start(members ...*member) error {
	for _, m := range members {
		time.Sleep(bootGap)
		p, err := s.boot(m.index)
		if err != nil {
			return err
		}
		m.process.Store(p)
	}
	return nil
}

func (s *server) awaitHealthy(limit time.Duration) error {
	for began := time.Now(); ; time.Sleep(pollInterval) {
		err := s.checkHealth()
		if err == nil {
			return nil
		}
		if time.Since(began) >= limit {
			return fmt.Errorf("its cluster of %d did not form in time: %w", s.size, err)
		}
	}
}

// checkHealth says why the members do not all serve under one leader, or returns nil.
func (s *server) checkHealth() error {
	leader := s.leader().process.Load()
	if !leader.leads() {
		return errors.New("no member is the leader")
	}
	for _, m := range s.members {
		p := m.process.Load()
		if !p.ready() || p.etcd.Server.Leader() != leader.etcd.Server.MemberID() {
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
		p := m.process.Load()
		if p.leads() && p.etcd.Server.Term() >= term {
			leader, term = m, p.etcd.Server.Term()
		}
	}
	return leader
}
