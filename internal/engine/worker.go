package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// A worker is an ordinary careful program: it takes the lock, reads the
// resource, works, writes and releases. A semaphore's worker does not write.
type worker struct {
	world   *world
	process *process
	index   int // within its node
	number  int // among all the workers
	client  string
	source  *loop.Source
	actor   *loop.Actor
	random  *rand.Rand

	locks   map[string]*openLock
	round   int
	call    *call         // the one that is pending
	answer  error         // what the last call returned
	hold    *hold         // the latest of those that it has
	routine *callContext  // that of AcquireAll, while it runs
	wanted  string        // the lock that it holds or is asking for
	overrun time.Duration // replaces the length of this round's work
	probing bool          // it is the probe's, and makes no use of its hold
	idle    bool          // it has given up after an error, and stays connected
	done    bool
	trail   trail

	working  bool
	onCancel func() // set when a cancel has struck the work, until the work ends
}

// An openLock is what a worker has open for one lock name.
type openLock struct {
	node     *Node
	handle   *Handle
	resource *Resource
}

func newWorker(p *process, index, number int) *worker {
	w := p.world
	return &worker{
		world: w, process: p, index: index, number: number, client: p.identity(index).Client, round: 1,
		source: w.loop.Source(loop.Rank{rankWorker, p.host.ID, int32(index)}, &p.host.Gate),
		random: rand.New(rand.NewPCG(w.schedule.Seed, uint64(number))),
		locks:  map[string]*openLock{},
	}
}

func (wk *worker) run(a *loop.Actor) {
	wk.actor = a
	wk.trail.begin()
	w, s := wk.world, wk.world.schedule
	a.Sleep(time.Duration(wk.number) * schedule.Stagger)
	if s.Together {
		wk.openAll(wk.lockNames())
		a.Sleep(schedule.SimultaneousStart(s) - w.record.now())
	}
	for wk.round <= s.Rounds && !w.stopping && !wk.idle {
		if !wk.runRound() {
			wk.sleepUnlessDone(wk.backoff())
			continue
		}
		wk.round++
		if wk.round <= s.Rounds {
			wk.sleepUnlessDone(wk.jittered(s.Think))
		}
	}
	wk.done = true
	w.coordinator.Wake()
}

// runRound reports false if the same round is to be tried again.
func (wk *worker) runRound() bool {
	s := wk.world.schedule
	locks := wk.openAll(wk.lockNames())
	if locks == nil {
		return false
	}
	if wk.world.protocol.AcquireAll != nil {
		return wk.transfer(locks)
	}
	lock := locks[0]
	wk.world.shares = lock.handle.AcquireShared != nil && !wk.world.protocol.isSemaphore()
	shared := s.Shared && wk.world.shares && (wk.number+wk.round-1)%3 != 0
	wk.wanted = lock.node.lock
	h, outcome := wk.acquire(lock, shared, s.Patience)
	if outcome == history.No {
		wk.reach(schedule.AtWaiting)
		return false
	}
	if h == nil {
		wk.idle = s.OnError == schedule.Idle
	} else {
		wk.criticalSection(h)
		wk.release(h)
	}
	wk.wanted = ""
	return h != nil || s.OnError != schedule.Retry
}

// lockNames returns those that this round needs. It takes the locks in turn, with one more worker on each than
// it has permits, so that they contend. A transfer is from one account to the next, and the next worker's is from that one.
func (wk *worker) lockNames() []string {
	locks, protocol := wk.world.schedule.Locks, wk.world.protocol
	if protocol.AcquireAll != nil {
		from := wk.number + wk.round - 1
		return []string{locks[from%len(locks)], locks[(from+1)%len(locks)]}
	}
	group := wk.number / (max(protocol.Permits, 1) + 1)
	return []string{locks[(group+wk.round-1)%len(locks)]}
}

// lockName is the first of lockNames.
func (wk *worker) lockName() string { return wk.lockNames()[0] }

// openAll is open for several locks. It returns nil unless they are all open.
func (wk *worker) openAll(names []string) (locks []*openLock) {
	for _, name := range names {
		lock := wk.open(name)
		if lock == nil {
			return nil
		}
		locks = append(locks, lock)
	}
	return locks
}

// open returns the worker's handle on a lock, or nil if it could not be opened this time.
func (wk *worker) open(name string) *openLock {
	lock := wk.locks[name]
	if lock == nil {
		lock = &openLock{node: wk.process.newNode(wk.index, name)}
		wk.locks[name] = lock
	}
	if lock.handle == nil {
		protocol := wk.world.protocol
		open := func() (*Handle, error) { return protocol.Open(lock.node) }
		wk.reach(schedule.AtOpen)
		wk.callUnrecorded("Open", func() (err error) {
			if protocol.ShareHandle {
				lock.handle, err = PerNode(lock.node, "handle of "+name, open)
			} else {
				lock.handle, err = open()
			}
			return err
		})
	}
	if lock.handle == nil || !wk.openResource(lock) {
		return nil
	}
	return lock
}

// openResource opens the lock's resource unless it is open, and reports whether it is open now.
func (wk *worker) openResource(lock *openLock) bool {
	if lock.resource != nil {
		return true
	}
	open := wk.world.protocol.Resource
	if open == nil {
		lock.resource = storeClient(wk.process, lock.node.lock)
		return true
	}
	wk.callUnrecorded("Resource", func() (err error) {
		lock.resource, err = open(lock.node)
		return err
	})
	return lock.resource != nil
}

// callUnrecorded makes a call that has no context and is not in the history.
func (wk *worker) callUnrecorded(name string, f func() error) {
	var err error
	wk.call = &call{name: name, anchor: schedule.AtOpen}
	wk.world.survey.Enter(wk.process.name, wk.index, name)
	traced := wk.traced(wk.call)
	wk.actor.Outside(func() {
		defer wk.world.tracer.Enter(traced)()
		err = wk.process.callUser(wk.client+"'s "+name, f)
	})
	wk.endCall()
	if err != nil {
		wk.world.lastError = fmt.Errorf("%s: %w", name, err)
	}
}

// reach lets the faults that wait at an anchor fire, and then waits out any pause.
func (wk *worker) reach(anchor schedule.Anchor) {
	wk.world.faults.reach(wk, anchor)
	if wk.process.paused() {
		wk.actor.Sleep(0)
	}
}

// interrupt tells a worker that is waiting, for the lock or between tries, to give up.
func (wk *worker) interrupt() {
	wk.source.After(0, func() {
		if wk.routine != nil {
			wk.routine.interrupt(context.Canceled)
		}
		asksForMore := wk.routine != nil && wk.call != nil && wk.call.anchor == schedule.AtAcquire
		if wk.hold == nil || asksForMore {
			wk.cancelCall()
			wk.actor.Wake()
		}
	})
}

func (wk *worker) sleepUnlessDone(d time.Duration) {
	if !wk.world.stopping && !wk.idle {
		wk.actor.Sleep(d)
	}
}

// backoff is the wait before a call that failed is made again.
func (wk *worker) backoff() time.Duration {
	base := schedule.Backoff(wk.world.schedule)
	return base*3/4 + time.Duration(wk.random.Int64N(int64(base/2)))
}

// jittered is d, or a random part of d if the schedule varies its lengths.
func (wk *worker) jittered(d time.Duration) time.Duration {
	if wk.world.schedule.Vary {
		return 1 + time.Duration(wk.random.Int64N(int64(d)))
	}
	return d
}

// newCall describes a call about a hold. Its timeout is half a TTL.
func (wk *worker) newCall(name string, anchor schedule.Anchor, kind history.Kind, h *hold) *call {
	op := wk.process.identity(wk.index)
	op.Kind, op.Lock, op.Grant = kind, h.lock.node.lock, h.grant
	return &call{name: name, anchor: anchor, timeout: wk.process.ttl / 2, op: op}
}

func (wk *worker) read(h *hold) (value int64, ok bool) {
	c := wk.newCall("Read", schedule.AtRead, history.Read, h)
	c.op.Token = h.token
	outcome := wk.perform(c, func(ctx context.Context) (err error) {
		value, err = h.lock.resource.Read(ctx, h.token)
		return err
	})
	if outcome != history.OK {
		return value, false
	}
	op := &wk.world.record.ops[c.index]
	op.Value, op.Text = value, wk.world.versions[op.Lock].Show(value)
	return value, true
}

// write reports whether the resource accepted the write.
func (wk *worker) write(h *hold, seen int64) bool {
	c := wk.newCall("Write", schedule.AtWrite, history.Write, h)
	versions := wk.world.versions[c.op.Lock]
	value, ok := versions.Edit(wk.client, seen, h.amount)
	if !ok {
		return false
	}
	c.op.Token, c.op.Value, c.op.Text = h.token, value, versions.Show(value)
	outcome := wk.perform(c, func(ctx context.Context) error { return h.lock.resource.Write(ctx, h.token, seen, value) })
	if outcome == history.OK {
		versions.Acknowledge(value)
	}
	return outcome == history.OK
}
