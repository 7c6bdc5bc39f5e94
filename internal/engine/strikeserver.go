package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// strikeServer makes a server's fault happen, unless another has the server.
func (j *injector) strikeServer(t *trigger, s *server) {
	name, now := s.host.Name, j.world.loop.Now()
	if s.busy || s.host.Gate.Until() > now {
		return
	}
	switch t.Kind {
	case schedule.Jump:
		j.backward += max(0, -t.By)
		j.note(t, "%s's clock %s", name, clockChange(t.By, 0))
		s.jump(t.By)
	case schedule.Stall:
		op := j.note(t, "%s stalled", name)
		if staller, ok := s.backend.(driver.Staller); ok {
			j.occupy(s, op, func(a *loop.Actor) { s.do(a, func() error { return staller.Stall(t.For) }) })
		} else {
			s.host.Gate.Shut(now + t.For)
		}
	case schedule.Restart:
		format := "%s was down for a restart"
		if t.Mode == schedule.Forget {
			format = "%s was down for a restart, with optional persistence off"
		}
		j.restart(s, j.note(t, format, name), t.Mode == schedule.Forget, t.For)
	case schedule.Failover:
		format := "%s's leader was cut off from its peers"
		if t.Mode == schedule.Kill {
			format = "%s's leader was dead"
		}
		j.occupy(s, j.note(t, format, name), func(a *loop.Actor) {
			s.do(a, func() error { return s.backend.(driver.Cluster).Failover(t.Mode == schedule.Isolate, t.For) })
		})
	}
}

// occupy runs a fault that takes the server's own time, and stretches its op to fit.
func (j *injector) occupy(s *server, op int, script func(*loop.Actor)) {
	s.busy = true
	j.busy++
	s.notices.Go(func(a *loop.Actor) {
		script(a)
		record := &j.world.record
		record.ops[op].Return = max(record.ops[op].Return, record.now())
		s.busy = false
		j.ended()
	})
}

func (j *injector) restart(s *server, op int, forget bool, down time.Duration) {
	w, backend := j.world, s.backend.(driver.Restarter)
	index := slices.Index(w.servers, s)
	j.occupy(s, op, func(a *loop.Actor) {
		nodes := slices.Clone(w.processes)
		for _, n := range nodes {
			n.links[index].Down()
		}
		s.do(a, func() error { return backend.Kill(forget) })
		a.Sleep(down)
		if w.failure() == nil {
			s.do(a, backend.Start)
		}
		for _, n := range nodes {
			n.links[index].Up()
		}
	})
}
