package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// injectServerFault makes a server's fault happen, unless another is in force on that server.
func (inj *injector) injectServerFault(t *trigger, s *server) {
	name, now := s.host.Name, inj.world.loop.Now()
	if s.busy || s.host.Gate.Until() > now {
		return
	}
	switch t.Kind {
	case schedule.Jump:
		inj.backwardJumps += max(0, -t.By)
		inj.markFired(t, "%s's clock %s", name, clockChange(t.Fault))
		s.jump(t.By)
	case schedule.Compact:
		op := inj.markFired(t, "%s compacted its history", name)
		inj.runExclusive(s, op, func(a *loop.Actor) { s.callOffLoop(a, s.backend.(driver.Compacter).Compact) })
	case schedule.Evict:
		inj.markFired(t, "%s's memory filled up", name)
		inj.world.tracer.Touch(&s.host)
		s.Fail(s.backend.(driver.Evicter).Evict())
	case schedule.Stall:
		op := inj.markFired(t, "%s stalled", name)
		if staller, ok := s.backend.(driver.Staller); ok {
			stall := func() error { return staller.Stall(t.For) }
			inj.runExclusive(s, op, func(a *loop.Actor) { s.callOffLoop(a, stall) })
		} else {
			s.host.Gate.Shut(now + t.For)
		}
	case schedule.Restart:
		format := "%s was down for a restart"
		if t.Mode == schedule.Forget {
			format = "%s was down for a restart, with optional persistence off"
		}
		inj.restart(s, inj.markFired(t, format, name), t.Mode == schedule.Forget, t.For)
	case schedule.Failover:
		format := "%s's leader was cut off from its peers"
		if t.Mode == schedule.Kill {
			format = "%s's leader was dead"
		}
		failover := func() error { return s.backend.(driver.Cluster).Failover(t.Mode == schedule.Isolate, t.For) }
		inj.runExclusive(s, inj.markFired(t, format, name), func(a *loop.Actor) { s.callOffLoop(a, failover) })
	}
}

// runExclusive runs a fault whose length depends on the server. It keeps other
// faults off the server meanwhile, and stretches the fault's op to fit.
func (inj *injector) runExclusive(s *server, op int, script func(*loop.Actor)) {
	s.busy = true
	inj.active++
	s.ungated.Go(func(a *loop.Actor) {
		script(a)
		record := &inj.world.record
		record.ops[op].Return = max(record.ops[op].Return, record.now())
		s.busy = false
		inj.world.tracer.Touch(&s.host)
		inj.faultEnded()
	})
}

func (inj *injector) restart(s *server, op int, forget bool, down time.Duration) {
	w, backend := inj.world, s.backend.(driver.Restarter)
	index := slices.Index(w.servers, s)
	inj.runExclusive(s, op, func(a *loop.Actor) {
		processes := slices.Clone(w.processes)
		for _, p := range processes {
			p.links[index].Down()
		}
		s.callOffLoop(a, func() error { return backend.Kill(forget) })
		a.Sleep(down)
		if w.failure() == nil {
			s.callOffLoop(a, backend.Start)
		}
		for _, p := range processes {
			p.links[index].Up()
		}
	})
}
