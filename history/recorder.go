package history

import (
	"slices"
	"sync"
	"time"
)

// A Recorder builds the history of a running program. It is safe for concurrent
// use, and its zero value is ready.
//
// Its stamps come from the monotonic clock and never repeat. The histories of
// several processes can be encoded into one file, but then are only as true as
// those processes' wall clocks agree.
type Recorder struct {
	mu     sync.Mutex
	origin time.Time
	last   time.Duration
	ops    []Op
}

// Call records that op is being called, and sets its Call. Use it just before
// the request leaves. Until its Return is called, op's outcome is Unknown.
func (r *Recorder) Call(op Op) *Pending {
	r.mu.Lock()
	defer r.mu.Unlock()
	op.Call, op.Return, op.Outcome = r.stamp(), Never, Unknown
	r.ops = append(r.ops, op)
	return &Pending{recorder: r, index: len(r.ops) - 1}
}

// Mark records op as happening now, in no time. It is for a Stop, an Expire or a Fault.
func (r *Recorder) Mark(op Op) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.stamp()
	op.Call, op.Return, op.Outcome = now, now, OK
	r.ops = append(r.ops, op)
}

// History returns a copy of what has been recorded so far.
func (r *Recorder) History() History {
	r.mu.Lock()
	defer r.mu.Unlock()
	return History{Origin: r.origin.UTC(), Ops: slices.Clone(r.ops)}
}

// stamp returns the time since the first stamp, raised where needed so that it does not repeat.
func (r *Recorder) stamp() time.Duration {
	if r.origin.IsZero() {
		r.origin = time.Now()
	}
	r.last = max(r.last+1, time.Since(r.origin))
	return r.last
}

// A Pending is a call that has not returned. Set the fields that its answer
// gives, and then call Return.
type Pending struct {
	// Token is the fencing token that an acquire was given.
	Token int64
	// Value is what a read saw.
	Value int64
	// Until is when the lease runs out, if that is not the call plus its TTL.
	Until time.Time
	// Err is the error that the call returned.
	Err error

	recorder *Recorder
	index    int
}

// Return records the answer. Use it just after the answer arrives. For an error
// that leaves open whether the request took effect, the outcome is Unknown.
func (p *Pending) Return(outcome Outcome) {
	text := ""
	if p.Err != nil {
		text = p.Err.Error()
	}
	r := p.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	op := &r.ops[p.index]
	op.Return, op.Outcome, op.Error = r.stamp(), outcome, text
	if p.Token != 0 {
		op.Token = p.Token
	}
	if op.Kind == Read {
		op.Value = p.Value
	}
	if !p.Until.IsZero() {
		// Zero would mean a lease with no end.
		op.Until = max(p.Until.Sub(r.origin), 1)
	}
}
