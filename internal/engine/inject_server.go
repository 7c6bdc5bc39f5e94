package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// A target is what a fault strikes of one server: all of it, or in a topology some members.
type target struct {
	server *server
	// backend is the driver.Server, or a driver.Selection.
	backend any
	members []int
	// name starts with the server's, by which a trace knows whose fault it is.
	name string
}

// selectMembers returns the members of s that some names stand for now, or its primary if there are none. It is all of s outside a topology.
func (inj *injector) selectMembers(t *trigger, s *server) target {
	topology, ok := s.backend.(driver.Topology)
	if !ok {
		return target{s, s.backend, []int{whole}, s.host.Name}
	}
	lock := inj.world.schedule.Locks[0]
	if t.worker != nil {
		lock = t.worker.lockName()
	}
	selection := topology.Select(t.Members, lock)
	var names []string
	for _, member := range selection.Members() {
		names = append(names, s.layout.Members[member])
	}
	return target{s, selection, selection.Members(), s.host.Name + " " + strings.Join(names, ", ")}
}

// injectServerFault makes a server's fault happen, unless another is in force on what it would strike.
func (inj *injector) injectServerFault(t *trigger, s *server) {
	at, now := inj.selectMembers(t, s), inj.world.loop.Now()
	busy := slices.ContainsFunc(at.members, func(member int) bool { return slices.Contains(s.struck, member) })
	if busy || len(at.members) == 0 || s.host.Gate.Until() > now {
		return
	}
	call := func(f func() error) func(*loop.Actor) { return func(a *loop.Actor) { s.callOffLoop(a, f) } }
	switch t.Kind {
	case schedule.Jump:
		inj.backwardJumps += max(0, -t.By)
		inj.markFired(t, "%s's clock %s", at.name, clockChange(t.Fault))
		s.jump(at.backend, t.By)
	case schedule.Compact:
		inj.runExclusive(at, inj.markFired(t, "%s compacted its history", at.name), call(at.backend.(driver.Compacter).Compact))
	case schedule.Evict:
		inj.markFired(t, "%s's memory filled up", at.name)
		inj.world.tracer.Touch(&s.host)
		s.Fail(at.backend.(driver.Evicter).Evict())
	case schedule.Stall:
		op := inj.markFired(t, "%s stalled", at.name)
		for _, member := range at.members {
			if member != whole { // so that each message that has waited gets a step of its own
				s.members[member].Gate.Shut(now + t.For)
			}
		}
		if staller, ok := at.backend.(driver.Staller); ok {
			inj.runExclusive(at, op, call(func() error { return staller.Stall(t.For) }))
		} else {
			s.host.Gate.Shut(now + t.For)
		}
	case schedule.Restart:
		inj.restart(at, inj.markFired(t, restartFormat(inj.traitsOf(s), t.Mode), at.name), t.Mode == schedule.Forget, t.For)
	case schedule.Failover:
		subject, fate := at.name+"'s leader", "cut off from its peers"
		if s.layout.Members != nil {
			subject = at.name
		}
		if t.Mode == schedule.Kill {
			fate = "dead"
		}
		failover := func() error { return at.backend.(driver.Cluster).Failover(t.Mode == schedule.Isolate, t.For) }
		inj.runExclusive(at, inj.markFired(t, "%s was %s", subject, fate), call(failover))
	}
}

func (inj *injector) traitsOf(s *server) driver.Traits {
	return inj.world.protocol.Servers[slices.Index(inj.world.servers, s)].Traits()
}

func restartFormat(traits driver.Traits, mode schedule.Mode) string {
	switch {
	case mode != schedule.Forget:
		return "%s was down for a restart"
	case traits.OwnPersistence:
		return "%s was down after a loss of power"
	}
	return "%s was down for a restart, with optional persistence off"
}

// runExclusive runs a fault whose length depends on the server. It keeps other
// faults off its target meanwhile, and stretches the fault's op to fit.
func (inj *injector) runExclusive(at target, op int, script func(*loop.Actor)) {
	s := at.server
	s.struck = append(s.struck, at.members...)
	inj.active++
	s.ungated.Go(func(a *loop.Actor) {
		script(a)
		record := &inj.world.record
		topology, ok := s.backend.(driver.Topology)
		if ok && inj.world.failure() == nil {
			lasted := (record.now() - record.ops[op].Call).Round(time.Millisecond)
			s.callOffLoop(a, topology.AwaitWhole)
			if record.now()-record.ops[op].Call > lasted+time.Millisecond {
				record.ops[op].Text += fmt.Sprintf(" for %gs, and then its group healed", lasted.Seconds())
			}
		}
		record.ops[op].Return = max(record.ops[op].Return, record.now())
		s.struck = slices.DeleteFunc(s.struck, func(member int) bool { return slices.Contains(at.members, member) })
		inj.world.tracer.Touch(&s.host)
		inj.faultEnded()
	})
}

func (inj *injector) restart(at target, op int, forget bool, down time.Duration) {
	w, s, backend := inj.world, at.server, at.backend.(driver.Restarter)
	inj.runExclusive(at, op, func(a *loop.Actor) {
		var links []link
		for _, p := range w.processes {
			links = append(links, p.linksToMembers(slices.Index(w.servers, s), at.members)...)
		}
		for _, l := range links {
			l.Down()
		}
		s.callOffLoop(a, func() error { return backend.Kill(forget) })
		a.Sleep(down)
		if w.failure() == nil {
			s.callOffLoop(a, backend.Start)
		}
		for _, l := range links {
			l.Up()
		}
	})
}
