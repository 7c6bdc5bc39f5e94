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
// resource, works, writes and releases.
type worker struct {
	world   *world
	process *process
	index   int // within its node
	number  int // among all the workers
	client  string
	source  *loop.Source
	actor   *loop.Actor
	random  *rand.Rand

	desks   map[string]*openLock
	round   int
	call    *call // the one that is out
	hold    *hold
	wanting string        // the lock that it holds or is asking for
	overrun time.Duration // replaces the length of this round's work
	probing bool
	idle    bool
	done    bool
}

// An openLock is what a worker has open for one lock name.
type openLock struct {
	node     *Node
	handle   *Handle
	resource *Resource
}

func newWorker(n *process, index, number int) *worker {
	w := n.world
	return &worker{
		world: w, process: n, index: index, number: number, client: n.identity(index).Client, round: 1,
		source: w.loop.Source(loop.Rank{rankWorker, n.host.ID, int32(index)}, &n.host.Gate),
		random: rand.New(rand.NewPCG(w.schedule.Seed, uint64(number))),
		desks:  map[string]*openLock{},
	}
}

func (k *worker) run(a *loop.Actor) {
	k.actor = a
	w, s := k.world, k.world.schedule
	a.Sleep(time.Duration(k.number) * schedule.Stagger)
	if s.Together {
		k.open(k.lockName())
		a.Sleep(schedule.Gathered(s) - w.record.now())
	}
	for k.round <= s.Rounds && !w.stopping && !k.idle {
		if !k.playRound() {
			k.rest(k.backoff())
		} else if k.round++; k.round <= s.Rounds {
			k.rest(k.length(s.Think))
		}
	}
	k.done = true
	w.director.Wake()
}

// playRound reports false if the same round is to be tried again.
func (k *worker) playRound() bool {
	s := k.world.schedule
	d := k.open(k.lockName())
	if d == nil {
		return false
	}
	shared := s.Shared && d.handle.AcquireShared != nil && (k.number+k.round-1)%3 != 0
	k.wanting = d.node.lock
	h, outcome := k.acquire(d, shared, s.Patience)
	if outcome == history.No {
		k.reach(schedule.AtWaiting)
		return false
	}
	if h == nil {
		k.idle = s.OnError == schedule.Idle
	} else {
		k.useHold(h)
		k.release(h)
	}
	k.wanting = ""
	return h != nil || s.OnError != schedule.Retry
}

// lockName takes the locks in turn, two workers at a time so that they contend.
func (k *worker) lockName() string {
	locks := k.world.schedule.Locks
	return locks[(k.number/2+k.round-1)%len(locks)]
}

// open returns the worker's handle on a lock, or nil if it could not be opened this time.
func (k *worker) open(lock string) *openLock {
	d := k.desks[lock]
	if d == nil {
		d = &openLock{node: k.process.node(k.index, lock)}
		k.desks[lock] = d
	}
	p := k.world.protocol
	if d.handle == nil {
		k.reach(schedule.AtOpen)
		k.prepare("Open", func() (err error) {
			if p.ShareHandle {
				d.handle, err = PerNode(d.node, "handle of "+lock, func() (*Handle, error) { return p.Open(d.node) })
			} else {
				d.handle, err = p.Open(d.node)
			}
			return err
		})
	}
	if d.handle == nil || !k.openResource(d) {
		return nil
	}
	return d
}

func (k *worker) openResource(d *openLock) bool {
	if open := k.world.protocol.Resource; d.resource == nil && open == nil {
		d.resource = storeClient(k.process, d.node.lock)
	} else if d.resource == nil {
		k.prepare("Resource", func() (err error) {
			d.resource, err = open(d.node)
			return err
		})
	}
	return d.resource != nil
}

// prepare makes a call that has no context and is not in the history.
func (k *worker) prepare(name string, f func() error) {
	var err error
	k.call = &call{name: name, anchor: schedule.AtOpen}
	k.actor.Outside(func() { err = k.world.guard(k.client+"'s "+name, f) })
	k.leaveCall()
	if err != nil {
		k.world.lastError = fmt.Errorf("%s: %w", name, err)
	}
}

// reach lets the faults that wait at an anchor strike, and then waits out any pause.
func (k *worker) reach(anchor schedule.Anchor) {
	if k.world.faults.reach(k, anchor); k.process.host.Gate.Until() > k.world.loop.Now() {
		k.actor.Sleep(0)
	}
}

// interrupt tells a worker that is waiting, for the lock or between tries, to give up.
func (k *worker) interrupt() {
	k.source.After(0, func() {
		if k.hold == nil {
			k.cancelCall()
			k.actor.Wake()
		}
	})
}

func (k *worker) rest(d time.Duration) {
	if !k.world.stopping && !k.idle {
		k.actor.Sleep(d)
	}
}

// backoff is the wait before a call that failed is made again.
func (k *worker) backoff() time.Duration {
	base := schedule.Backoff(k.world.schedule)
	return base*3/4 + time.Duration(k.random.Int64N(int64(base/2)))
}

func (k *worker) length(d time.Duration) time.Duration {
	if k.world.schedule.Vary {
		return 1 + time.Duration(k.random.Int64N(int64(d)))
	}
	return d
}

// newCall describes a call about a hold. Its timeout is half a TTL.
func (k *worker) newCall(name string, anchor schedule.Anchor, kind history.Kind, h *hold) *call {
	op := k.process.identity(k.index)
	op.Kind, op.Lock, op.Grant = kind, h.opened.node.lock, h.grant
	return &call{name: name, anchor: anchor, timeout: k.world.schedule.TTL / 2, op: op}
}

func (k *worker) read(h *hold) (value int64, ok bool) {
	c := k.newCall("Read", schedule.AtRead, history.Read, h)
	c.op.Token = h.token
	ok = history.OK == k.perform(c, func(ctx context.Context) (err error) {
		value, err = h.opened.resource.Read(ctx, h.token)
		return err
	})
	if op := &k.world.record.ops[c.index]; ok {
		op.Value, op.Text = value, k.world.versions[op.Lock].Show(value)
	}
	return value, ok
}

func (k *worker) write(h *hold, seen int64) {
	c := k.newCall("Write", schedule.AtWrite, history.Write, h)
	versions := k.world.versions[c.op.Lock]
	value, ok := versions.Edit(k.client, seen)
	if !ok {
		return
	}
	c.op.Token, c.op.Value, c.op.Text = h.token, value, versions.Show(value)
	if history.OK == k.perform(c, func(ctx context.Context) error { return h.opened.resource.Write(ctx, h.token, seen, value) }) {
		versions.Acknowledge(value)
	}
}
