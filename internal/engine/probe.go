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
	p := w.probeProcess()
	allowed := time.Duration(len(w.workers)+2)*w.leaseLength() + w.faults.backwardJumps
	op := w.record.begin(history.Op{Client: p.name, Kind: history.Probe, Lock: lock})
	limit := w.record.ops[op].Call + allowed
	w.record.ops[op].Until = limit

	wk := newWorker(p, 0, 0)
	wk.probing = true
	w.runFor(allowed+w.leaseLength(), p, func(a *loop.Actor) {
		wk.actor = a
		for w.record.now() < limit {
			h := wk.tryProbe(lock, limit)
			if h != nil {
				w.record.end(op, history.OK, nil)
				wk.release(h)
				return
			}
			a.Sleep(min(wk.backoff(), limit-w.record.now()))
		}
	})
	if w.record.ops[op].Return == history.Never {
		w.record.end(op, history.No, nil)
	}
	w.finalRead(p, lock)
}

// tryProbe opens the lock and asks for it once. It returns nil if it has no hold by limit.
func (wk *worker) tryProbe(name string, limit time.Duration) *hold {
	lock := wk.open(name)
	if lock == nil {
		return nil
	}
	h, _ := wk.acquire(lock, false, limit-wk.world.record.now())
	return h
}

// leaseLength is how long the servers keep a lease that asks for the schedule's longest TTL.
func (w *world) leaseLength() time.Duration {
	return max(schedule.LongestTTL(w.schedule), w.protocol.ShortestLease())
}

func (w *world) probeProcess() *process {
	i := slices.IndexFunc(w.processes, func(p *process) bool { return p.name == schedule.ProbeName })
	if i >= 0 {
		return w.processes[i]
	}
	return w.addProcess(schedule.ProbeName)
}

// finalRead reads the resource, to find the damage. It presents the highest token
// so far, so that no fence rejects it.
func (w *world) finalRead(p *process, lock string) {
	wk := newWorker(p, 0, 0)
	wk.probing = true
	w.runFor(setupTimeout, p, func(a *loop.Actor) {
		wk.actor = a
		opened := &openLock{node: p.newNode(0, lock)}
		for range 3 {
			if wk.openResource(opened) {
				value, ok := wk.read(&hold{lock: opened, token: w.maxToken})
				if ok {
					w.record.addDamage(w.versions[lock].Damage(value))
					return
				}
			}
			a.Sleep(wk.backoff())
		}
	})
}
