package oracle

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
)

// A Service makes long histories by playing clients against a lock that works.
// They keep every property, unless Spoil breaks one.
type Service struct {
	Seed         uint64
	Ops, Clients int
	// Unknown is how many answers are lost.
	Unknown int
	// Blocking makes an acquire wait its turn, where it would be refused.
	Blocking bool
	// Data makes each holder read and write the resource.
	Data bool
	// Reentrant makes some holders enter twice.
	Reentrant bool
	// Sessions makes holds live on sessions, where they would have leases.
	Sessions bool
	// Coarse rounds the stamps down to a multiple of it, as a log's clock does.
	Coarse time.Duration
}

const ttl = 200 * time.Millisecond

type event struct {
	at time.Duration
	do func()
}

type agenda []event

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)        { *a = append(*a, e.(event)) }
func (a *agenda) Pop() any {
	e := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return e
}

type running struct {
	Service
	rng    *rand.Rand
	agenda agenda
	now    time.Duration
	ops    []history.Op

	held           bool
	queue          []history.Op
	attempts, lost int
	token, value   int64
}

// History plays the service until it has about Ops operations.
func (s Service) History() history.History {
	r := &running{Service: s, rng: rand.New(rand.NewPCG(s.Seed, 3)), ops: make([]history.Op, 0, s.Ops+8*s.Clients)}
	for c := range s.Clients {
		r.rest("c" + strconv.Itoa(c))
	}
	for len(r.agenda) > 0 {
		e := heap.Pop(&r.agenda).(event)
		r.now = e.at
		e.do()
	}
	return history.History{Ops: r.ops}
}

func (r *running) after(d time.Duration, do func()) { heap.Push(&r.agenda, event{r.now + d, do}) }

func (r *running) trip() time.Duration {
	return time.Duration(1 + r.rng.Int64N(int64(time.Millisecond)))
}

func (r *running) rest(client string) {
	if len(r.ops) >= r.Ops {
		return
	}
	r.after(r.trip()*time.Duration(4*r.Clients), func() {
		r.attempts++
		op := history.Op{Client: client, Kind: history.Acquire, Grant: strconv.Itoa(r.attempts), Call: r.now}
		r.after(r.trip(), func() { r.arrive(op) })
	})
}

// loses spreads the lost answers evenly over the history.
func (r *running) loses() bool {
	if r.lost >= r.Unknown || len(r.ops) < r.lost*r.Ops/r.Unknown || r.rng.IntN(2) == 0 {
		return false
	}
	r.lost++
	return true
}

func (r *running) reply(op history.Op, outcome history.Outcome, next func()) {
	r.after(r.trip(), func() {
		op.Return, op.Outcome = r.now, outcome
		if r.Coarse != 0 {
			op.Call, op.Return = op.Call.Truncate(r.Coarse), op.Return.Truncate(r.Coarse)
		}
		r.ops = append(r.ops, op)
		next()
	})
}

func (r *running) arrive(op history.Op) {
	switch {
	case !r.held:
		r.grant(op)
	case r.Blocking:
		r.queue = append(r.queue, op)
	default:
		r.reply(op, history.No, func() { r.rest(op.Client) })
	}
}

func (r *running) free() {
	r.held = false
	if len(r.queue) > 0 {
		op := r.queue[0]
		r.queue = r.queue[1:]
		r.grant(op)
	}
}

func (r *running) grant(op history.Op) {
	r.held = true
	r.token++
	if !r.Sessions {
		op.Until = r.now + ttl
	}
	if r.loses() {
		r.reply(op, history.Unknown, func() { r.abandon(op) })
		return
	}
	op.Token = r.token
	var steps []history.Kind
	if r.Data {
		steps = []history.Kind{history.Read, history.Write}
	}
	if r.Reentrant && r.rng.IntN(2) == 0 {
		steps = slices.Concat([]history.Kind{history.Acquire}, steps, []history.Kind{history.Release})
	}
	r.reply(op, history.OK, func() { r.work(op, append(steps, history.Release)) })
}

// abandon leaves a hold for its lease or its session to end.
func (r *running) abandon(hold history.Op) {
	r.after(ttl, func() {
		if r.Sessions {
			expire := history.Op{Client: hold.Client, Kind: history.Expire, Outcome: history.OK, Call: r.now - 3*ttl, Return: r.now}
			r.ops = append(r.ops, expire)
		}
		r.free()
		r.rest(hold.Client)
	})
}

func (r *running) work(hold history.Op, steps []history.Kind) {
	op := history.Op{Client: hold.Client, Grant: hold.Grant, Kind: steps[0], Call: r.now + 1}
	r.after(r.trip(), func() {
		outcome, next := history.OK, func() { r.work(hold, steps[1:]) }
		switch {
		case op.Kind == history.Acquire:
			op.Until = hold.Until
		case op.Kind == history.Read:
			op.Value = r.value
		case op.Kind == history.Write:
			r.value++
			op.Value = r.value
			if r.loses() {
				outcome = history.Unknown
			}
		case len(steps) > 1:
		case r.loses():
			outcome, next = history.Unknown, func() { r.abandon(hold) }
		default:
			r.free()
			next = func() { r.rest(hold.Client) }
		}
		r.reply(op, outcome, next)
	})
}

// Spoil adds, near the end of a Service's history, a client that is let in while
// another holds the lock, and that overwrites its update.
func Spoil(h history.History) history.History {
	at := slices.IndexFunc(h.Ops[len(h.Ops)*9/10:], func(op history.Op) bool { return op.Token != 0 })
	grant := h.Ops[len(h.Ops)*9/10+at]
	var release history.Op
	for _, op := range h.Ops[len(h.Ops)*9/10:] {
		if op.Grant != grant.Grant {
			continue
		}
		if op.Kind == history.Read {
			op.Client, op.Grant = "intruder", "x"
			h.Ops = append(h.Ops, op)
		}
		if op.Kind == history.Write {
			op.Client, op.Grant, op.Outcome, op.Value = "intruder", "x", history.OK, -1
			h.Ops = append(h.Ops, op)
		}
		if op.Kind == history.Release {
			release = op
		}
	}
	grant.Client, grant.Grant, grant.Call = "intruder", "x", grant.Return
	release.Client, release.Grant, release.Outcome = "intruder", "x", history.OK
	h.Ops = append(h.Ops, grant, release)
	return h
}

// Nudge makes one or two small changes to h, which may or may not break it.
func Nudge(h history.History, seed uint64) history.History {
	rng := rand.New(rand.NewPCG(seed, 4))
	for range 1 + rng.IntN(2) {
		op := &h.Ops[rng.IntN(len(h.Ops))]
		shift := time.Duration(rng.IntN(21)-10) * 300 * time.Microsecond
		change := rng.IntN(4)
		switch {
		case change == 0 && op.Token > 1:
			op.Token--
		case change == 0 && op.Value > 0:
			op.Value--
		case change == 1 && op.Kind == history.Release:
			op.Outcome = []history.Outcome{history.No, history.Done, history.Unknown}[rng.IntN(3)]
		default:
			op.Call, op.Return = op.Call+shift, op.Return+shift
		}
	}
	return h
}
