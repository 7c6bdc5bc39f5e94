package engine

import (
	"fmt"
	"path"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
)

// Each host has an id. Processes count from 0. Servers count from firstServerID,
// and each is followed by its cluster's members.
const (
	firstServerID = 1000
	maxMembers    = 9
)

// whole stands in a member's place for a server that is in no topology.
const whole = -1

// A server joins a driver.Server to the simulation, and is its driver.Env.
type server struct {
	world   *world
	backend driver.Server
	host    network.Host
	members [maxMembers]network.Host
	layout  driver.Layout // empty unless it is in a topology
	timers  *loop.Source  // its events wait while the server stalls
	ungated *loop.Source  // its events do not

	began   time.Time
	started bool
	// struck has what a restart, a failover or a stall of its own is under way on: members, or the whole.
	struck      []int
	clockOffset atomic.Int64
}

func (w *world) addServer(name string, backend driver.Server) *server {
	id := int32(firstServerID + len(w.servers)*(maxMembers+1))
	s := &server{world: w, backend: backend, host: network.Host{ID: id, Name: name}}
	if len(w.servers) < len(w.protocol.Servers) {
		s.layout = w.protocol.Servers[len(w.servers)].Traits().Layout
	}
	for i := range s.members {
		s.members[i] = network.Host{ID: id + 1 + int32(i), Of: &s.host}
	}
	for i, member := range s.layout.Members {
		s.members[i].Name = member
	}
	s.timers = w.loop.Source(loop.Rank{rankServer, id}, &s.host.Gate)
	s.ungated = w.loop.Source(loop.Rank{rankServer, id, 1}, nil)
	w.servers = append(w.servers, s)
	return s
}

// inServer reports whether a goroutine's stack shows that it is working for a
// server: it is in one of server's methods, or it is waiting for a child process.
// A closure that a method returns does not count, since inlining renames it.
func inServer(stack string) bool {
	t := reflect.TypeFor[server]()
	methods := fmt.Sprintf("%s.(*%s).", t.PkgPath(), t.Name())
	processPackage := path.Join(t.PkgPath(), "../process") // which the engine may not import
	return strings.Contains(stack, methods) || strings.Contains(stack, processPackage)
}

// callOffLoop runs one of the backend's slow methods off the loop, in a frame that inServer knows.
func (s *server) callOffLoop(a *loop.Actor, f func() error) {
	a.Outside(func() { s.Fail(f()) })
}

func (s *server) begin(a *loop.Actor) {
	s.began, s.started = time.Now(), true
	s.callOffLoop(a, func() error { return s.backend.Begin(s) })
}

// pollSessions has the server report the sessions that have ended. An end that
// was missing from the history would make the next grant look wrong.
func (s *server) pollSessions(a *loop.Actor) {
	poller, ok := s.backend.(driver.SessionPoller)
	if ok && s.world.failure() == nil {
		s.callOffLoop(a, poller.Poll)
	}
}

func (s *server) finish(a *loop.Actor) {
	if s.started {
		s.started = false
		s.callOffLoop(a, s.backend.Finish)
	}
}

// accept hands the backend, or one of its members, a connection from the named node.
func (s *server) accept(node string, member int, back driver.End) (driver.End, error) {
	if !s.started {
		return nil, driver.ErrRefused
	}
	if member != whole {
		return s.backend.(driver.Topology).AcceptAt(member, back)
	}
	return s.backend.Accept(node, back)
}

// jump steps the wall clock of a target.
func (s *server) jump(target any, by time.Duration) {
	s.world.tracer.Touch(&s.host)
	if members, ok := target.(driver.Selection); ok {
		s.Fail(members.Jump(by))
		return
	}
	s.clockOffset.Add(int64(by))
	s.Fail(s.backend.(driver.Jumper).Jumped())
}

func (s *server) Now() time.Time { return time.Now().Round(0).Add(time.Duration(s.clockOffset.Load())) }

func (s *server) Elapsed() time.Duration { return time.Since(s.began) }

func (s *server) Fail(err error) {
	if err != nil {
		s.world.fail(fmt.Errorf("%s: %w", s.host.Name, err))
	}
}

func (s *server) After(d time.Duration, f func() error) {
	s.timers.After(d, func() {
		if s.started && s.world.failure() == nil {
			s.world.tracer.Touch(&s.host)
			s.Fail(f())
		}
	})
}

func (s *server) SessionEnded(node string, id int64, lastAlive time.Duration) {
	w := s.world
	alive := w.loop.Now() - s.Elapsed() + lastAlive
	s.ungated.After(0, func() {
		w.tracer.Touch(&s.host)
		for _, op := range w.clientsOn(node) {
			op.Kind, op.Session = history.Expire, w.record.session(id)
			i := w.record.mark(op)
			w.record.ops[i].Call = max(0, min(alive-w.record.origin, w.record.ops[i].Call))
		}
	})
}

func (s *server) Connect(from, to int, near driver.End, accept func(driver.End) (driver.End, error)) driver.End {
	return s.world.net.Link(&s.members[from], &s.members[to]).Connect(near, accept)
}

// Cut holds the members' traffic, where a partition would drop it. Real members
// time a silent peer out and redial, so they do not wait for TCP's back-off.
func (s *server) Cut(a, b int, d time.Duration) {
	until := s.world.loop.Now() + d
	for _, pair := range [][2]int{{a, b}, {b, a}} {
		s.world.net.Link(&s.members[pair[0]], &s.members[pair[1]]).Hold(until)
	}
}

// clientsOn returns an op that names each client of a node.
func (w *world) clientsOn(node string) []history.Op {
	var clients []history.Op
	for _, p := range w.processes {
		if p.name == node && w.protocol.Sessions {
			for i := range p.workerCount() {
				clients = append(clients, p.identity(i))
			}
		}
	}
	return clients
}
