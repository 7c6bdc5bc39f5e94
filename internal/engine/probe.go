package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// probe has a new client take the lock, while the old ones are idle but still
// connected, and then reads the resource for the last time.
func (w *world) probe(lock string) {
	if w.failure() != nil {
		return
	}
	n := w.probeNode()
	allowed := time.Duration(len(w.workers)+2)*w.lease() + w.faults.backward
	mark := w.record.begin(history.Op{Client: n.name, Kind: history.Probe, Lock: lock})
	limit := w.record.ops[mark].Call + allowed
	w.record.ops[mark].Until = limit

	k := newWorker(n, 0, 0)
	k.probing = true
	w.runFor(allowed+w.lease(), n, func(a *loop.Actor) {
		k.actor = a
		for w.record.now() < limit {
			if opened := k.open(lock); opened != nil {
				if h, _ := k.acquire(opened, false, limit-w.record.now()); h != nil {
					w.record.end(mark, history.OK, nil)
					k.release(h)
					return
				}
			}
			a.Sleep(min(k.backoff(), limit-w.record.now()))
		}
	})
	if w.record.ops[mark].Return == history.Never {
		w.record.end(mark, history.No, nil)
	}
	w.lastRead(n, lock)
}

// lease is how long the servers keep a lease that asks for the schedule's TTL.
func (w *world) lease() time.Duration { return max(w.schedule.TTL, w.protocol.ShortestLease()) }

func (w *world) probeNode() *process {
	if i := slices.IndexFunc(w.processes, func(n *process) bool { return n.name == schedule.ProbeName }); i >= 0 {
		return w.processes[i]
	}
	return w.addProcess(schedule.ProbeName)
}

// lastRead shows the highest token so far, so that no fence turns it away.
func (w *world) lastRead(n *process, lock string) {
	k := newWorker(n, 0, 0)
	k.probing = true
	w.runFor(patienceWithSetUp, n, func(a *loop.Actor) {
		k.actor = a
		d := &openLock{node: n.node(0, lock)}
		for range 3 {
			if k.openResource(d) {
				if value, ok := k.read(&hold{opened: d, token: w.topToken}); ok {
					w.record.addDamage(w.versions[lock].Damage(value))
					return
				}
			}
			a.Sleep(k.backoff())
		}
	})
}
