package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// A probe is new clients, one for each permit, which must all hold the lock at once.
type probe struct {
	lock    string
	op      int // in the history
	limit   time.Duration
	workers []*worker
	holding int
	passed  bool
}

// probe has new clients take the lock, while the old ones are idle but still
// connected, and then reads the resource for the last time.
func (w *world) probe(lock string) {
	if w.failure() != nil {
		return
	}
	pr := &probe{lock: lock}
	var processes []*process
	for _, name := range schedule.ProbeNames(w.protocol.Permits) {
		p := w.probeProcess(name)
		wk := newWorker(p, 0, 0)
		wk.probing = true
		processes, pr.workers = append(processes, p), append(pr.workers, wk)
	}
	allowed := time.Duration(len(w.workers)+2)*w.leaseLength() + w.faults.backwardJumps
	pr.op = w.record.begin(history.Op{Client: schedule.ProbeName, Kind: history.Probe, Lock: lock})
	pr.limit = w.record.ops[pr.op].Call + allowed
	w.record.ops[pr.op].Until = pr.limit
	w.runOnEach(allowed+w.leaseLength(), processes, pr.run)
	if !pr.passed {
		w.record.end(pr.op, history.No, nil)
	}
	w.finalRead(processes[0], lock)
}

// run is the script of the probe's nth client.
func (pr *probe) run(n int, a *loop.Actor) {
	wk := pr.workers[n]
	wk.actor = a
	record := &wk.world.record
	if n > 0 {
		a.Sleep(time.Duration(n) * schedule.Stagger)
	}
	for !pr.passed && record.now() < pr.limit {
		h := wk.tryProbe(pr.lock, pr.limit)
		if h == nil {
			a.Sleep(min(wk.backoff(), pr.limit-record.now()))
			continue
		}
		pr.awaitOthers(wk)
		wk.release(h)
	}
}

// awaitOthers keeps a permit until the other clients have theirs, or for half a TTL. To keep it
// past its lease would let the next client have the same permit, and so hide one that has leaked.
func (pr *probe) awaitOthers(wk *worker) {
	pr.holding++
	if pr.holding < len(pr.workers) {
		wk.actor.Sleep(wk.process.ttl / 2)
		pr.holding--
		return
	}
	pr.passed = true
	wk.world.record.end(pr.op, history.OK, nil)
	for _, other := range pr.workers {
		other.actor.Wake()
	}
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

func (w *world) probeProcess(name string) *process {
	i := slices.IndexFunc(w.processes, func(p *process) bool { return p.name == name })
	if i >= 0 {
		return w.processes[i]
	}
	return w.addProcess(name)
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
