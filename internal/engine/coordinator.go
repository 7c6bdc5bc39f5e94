package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

const (
	// setupTimeout bounds Setup, each clean-up, and the final read of the resource.
	setupTimeout = time.Minute
	// recoveryGrace is how long a server has to recover from a fault, beyond the schedule's horizon.
	recoveryGrace = 10 * time.Minute
)

// coordinate is the coordinator's script. It takes a case through its phases:
// start the servers, run the workers under faults, heal, and probe each lock.
func (w *world) coordinate() Outcome {
	for _, s := range w.servers {
		if w.failure() == nil {
			s.begin(w.coordinator)
		}
	}
	for _, name := range w.schedule.Names {
		w.addProcess(name)
	}
	w.setUp()
	if w.failure() != nil {
		return Outcome{}
	}
	w.startWorkers()
	w.await(cmp.Or(w.opts.Stop, schedule.Horizon(w.schedule)), w.workersDone)
	if w.opts.Stop == 0 {
		// The horizon allows for each partition's own length, and no more.
		w.await(w.faults.backOff, w.workersDone)
	}
	w.heal()
	for _, lock := range w.schedule.Locks {
		w.probe(lock)
	}
	for _, s := range w.servers {
		s.pollSessions(w.coordinator)
	}
	return w.outcome()
}

// await sleeps until done reports true. It asks whenever the coordinator is woken.
// It reports false if limit passes first or the case fails.
func (w *world) await(limit time.Duration, done func() bool) bool {
	end := w.loop.Now() + limit
	for w.failure() == nil && !done() {
		if w.loop.Now() >= end {
			return false
		}
		w.coordinator.Sleep(end - w.loop.Now())
	}
	return w.failure() == nil
}

// runFor runs script as an actor on p, and waits for it for at most limit.
func (w *world) runFor(limit time.Duration, p *process, script func(*loop.Actor)) bool {
	return w.runOnEach(limit, []*process{p}, func(_ int, a *loop.Actor) { script(a) })
}

// runOnEach is runFor on several processes at once. script is given the place of its own among them.
func (w *world) runOnEach(limit time.Duration, processes []*process, script func(int, *loop.Actor)) bool {
	running := len(processes)
	for i, p := range processes {
		w.loop.Source(loop.Rank{rankWorker, p.host.ID}, nil).Go(func(a *loop.Actor) {
			script(i, a)
			running--
			w.coordinator.Wake()
		})
	}
	return w.await(limit, func() bool { return running == 0 })
}

func (w *world) setUp() {
	if w.protocol.Setup == nil || w.failure() != nil {
		return
	}
	p := w.addProcess(schedule.SetupName)
	finished := w.runFor(setupTimeout, p, func(a *loop.Actor) {
		a.Outside(func() {
			node := p.newNode(0, w.schedule.Locks[0])
			if err := p.callUser("Setup", func() error { return w.protocol.Setup(node) }); err != nil {
				w.fail(fmt.Errorf("the protocol's Setup failed: %w", err))
			}
		})
	})
	if !finished {
		w.fail(fmt.Errorf("the protocol's Setup had not returned after %v", setupTimeout))
	}
}

// startWorkers begins the history, the faults and the workers.
func (w *world) startWorkers() {
	if !w.opts.Wall {
		// Every case begins at the same offset from the servers' own ticks, and never on a tick.
		const offTick = 137 * time.Microsecond
		w.coordinator.Sleep(time.Second - w.loop.Now()%time.Second + offTick)
		bubble.Reseed(w.schedule.Seed)
	}
	w.record.origin = w.loop.Now()
	w.net.Delivered = 0
	w.tracer.Start(w.source)
	w.survey.Start(w.schedule.Names)
	for _, p := range w.processes[:w.schedule.Clients] {
		p.traps.watch()
		for i := range w.schedule.Workers {
			w.workers = append(w.workers, newWorker(p, i, len(w.workers)))
		}
	}
	w.faults.start()
	for _, wk := range w.workers {
		wk.source.Go(wk.run)
	}
}

func (w *world) workersDone() bool {
	return !slices.ContainsFunc(w.workers, func(wk *worker) bool { return !wk.done && !wk.process.crashed })
}

// heal stops the workers and the faults, and waits until no fault is in force
// and the workers are idle.
func (w *world) heal() {
	w.stopping = true
	w.faults.stop()
	for _, wk := range w.workers {
		wk.interrupt()
	}
	if !w.await(schedule.Horizon(w.schedule)+recoveryGrace, w.faults.allEnded) {
		w.fail(fmt.Errorf("a server had not come back %v after the workers stopped", w.record.now()))
	}
	w.await(3*w.leaseLength()+w.schedule.Work, w.workersDone)
}

// tearDown breaks the connections first, because a clean-up such as
// sql.Conn.Close waits on a mutex for any query that is still pending.
func (w *world) tearDown() (warnings []string) {
	w.stopping = true
	w.faults.stop()
	for _, p := range w.processes {
		p.disconnect()
	}
	w.coordinator.Outside(func() {
		for _, p := range w.processes {
			p.cleanUp()
		}
		warnings = w.endChildren()
	})
	// If the case has failed, a restart or a failover may still be using a server.
	limit := w.loop.Now() + schedule.Horizon(w.schedule) + recoveryGrace
	for !w.faults.allEnded() && w.loop.Now() < limit {
		w.coordinator.Sleep(limit - w.loop.Now())
	}
	for _, s := range slices.Backward(w.servers) {
		s.finish(w.coordinator)
	}
	return warnings
}
