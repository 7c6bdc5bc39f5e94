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

// patienceWithSetUp bounds Setup, and each clean-up.
const patienceWithSetUp = time.Minute

// direct is the script of a case: start, work under faults, heal, probe.
func (w *world) direct() Outcome {
	for _, s := range w.servers {
		if w.failure() == nil {
			s.begin(w.director)
		}
	}
	for _, name := range w.schedule.Names {
		w.addProcess(name)
	}
	w.setUp()
	if w.failure() != nil {
		return Outcome{}
	}
	w.start()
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
		s.catchUp(w.director)
	}
	return w.outcome()
}

// await sleeps until done, which is looked at whenever the director is woken.
// It reports false if limit passes first or the case fails.
func (w *world) await(limit time.Duration, done func() bool) bool {
	end := w.loop.Now() + limit
	for w.failure() == nil && !done() {
		if w.loop.Now() >= end {
			return false
		}
		w.director.Sleep(end - w.loop.Now())
	}
	return w.failure() == nil
}

// runFor runs script as an actor on n, and waits for it for at most limit.
func (w *world) runFor(limit time.Duration, n *process, script func(*loop.Actor)) bool {
	done := false
	w.loop.Source(loop.Rank{rankWorker, n.host.ID}, nil).Go(func(a *loop.Actor) {
		script(a)
		done = true
		w.director.Wake()
	})
	return w.await(limit, func() bool { return done })
}

func (w *world) setUp() {
	if w.protocol.Setup == nil || w.failure() != nil {
		return
	}
	n := w.addProcess(schedule.SetupName)
	finished := w.runFor(patienceWithSetUp, n, func(a *loop.Actor) {
		a.Outside(func() {
			node := n.node(0, w.schedule.Locks[0])
			if err := w.guard("Setup", func() error { return w.protocol.Setup(node) }); err != nil {
				w.fail(fmt.Errorf("the protocol's Setup failed: %w", err))
			}
		})
	})
	if !finished {
		w.fail(fmt.Errorf("the protocol's Setup had not returned after %v", patienceWithSetUp))
	}
}

// start begins the history, the faults and the workers.
func (w *world) start() {
	if !w.opts.Wall {
		// The same offset from the servers' own ticks in every case, and never on one.
		const offTick = 137 * time.Microsecond
		w.director.Sleep(time.Second - w.loop.Now()%time.Second + offTick)
		bubble.Seed(w.schedule.Seed)
	}
	w.record.origin = w.loop.Now()
	w.net.Delivered = 0
	if w.opts.Trace {
		w.net.Trace = w.trace
	}
	for _, n := range w.processes[:w.schedule.Clients] {
		for i := range w.schedule.Workers {
			w.workers = append(w.workers, newWorker(n, i, len(w.workers)))
		}
	}
	w.faults.start()
	for _, k := range w.workers {
		k.source.Go(k.run)
	}
}

func (w *world) workersDone() bool {
	return !slices.ContainsFunc(w.workers, func(k *worker) bool { return !k.done && !k.process.crashed })
}

// heal stops the workers and the faults, and waits until no fault is in force
// and the workers are idle.
func (w *world) heal() {
	w.stopping = true
	w.faults.stop()
	for _, k := range w.workers {
		k.interrupt()
	}
	if !w.await(schedule.Horizon(w.schedule)+10*time.Minute, w.faults.over) {
		w.fail(fmt.Errorf("a server had not come back %v after the workers stopped", w.record.now()))
	}
	w.await(3*w.lease()+w.schedule.Work, w.workersDone)
}

// tearDown breaks the connections first, because a clean-up such as
// sql.Conn.Close waits on a mutex for any query that is still out.
func (w *world) tearDown() {
	w.stopping = true
	w.faults.stop()
	for _, n := range w.processes {
		n.unplug()
	}
	w.director.Outside(func() {
		for _, n := range w.processes {
			n.cleanUp()
		}
	})
	// A restart or a failover that a failure interrupted still has the server.
	for limit := w.loop.Now() + schedule.Horizon(w.schedule) + 10*time.Minute; w.faults.busy > 0 && w.loop.Now() < limit; {
		w.director.Sleep(limit - w.loop.Now())
	}
	for _, s := range slices.Backward(w.servers) {
		s.finish(w.director)
	}
}
