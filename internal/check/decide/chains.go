package decide

import (
	"context"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A version is one value of the resource.
type version struct {
	write access
	// reads has the last call and the first return among its reads.
	reads extent
	// next is the version that replaced it by a compare-and-set, or 0.
	next    int
	reached bool
}

// An extent is the last call and the first return of some operations.
type extent struct {
	call, ret     time.Duration
	callOp, retOp int
}

var noExtent = extent{-history.Never, history.Never, holds.None, holds.None}

func (e *extent) add(o extent) {
	if o.call > e.call {
		e.call, e.callOp = o.call, o.callOp
	}
	if o.ret < e.ret {
		e.ret, e.retOp = o.ret, o.retOp
	}
}

func (as *accesses) extent(a access) extent { return extent{as.Ops[a.Op].Call, a.end, a.Op, a.Op} }

// earlier keeps in a the earliest break that it is shown.
func (a *Answer) earlier(b Answer) {
	if b.Status == Broken && (a.Status != Broken || b.At < a.At) {
		*a = b
	}
}

// followChains is the direct method. Each compare-and-set names the value that it
// replaced, so the values form chains, each starting at zero or at a plain write.
// A chain must keep to the order of time, and have the resource to itself while
// it lasts, which makes it a job for the sweep.
func (as *accesses) followChains(ctx context.Context) Answer {
	versions, answer := as.link()
	var jobs []job
	var chains []extent
	for n, v := range versions {
		if n == 0 || v.write.Base == holds.None {
			chain, a := as.follow(versions, n)
			answer.earlier(a)
			jobs = append(jobs, job{id: len(chains), due: chain.ret, ways: []way{{chain.call, chain.ret, holds.None}}})
			chains = append(chains, chain)
		}
	}
	if answer.Status == Broken {
		return answer
	}
	if a := as.findCycle(versions); a.Status == Broken {
		return a
	}
	s := newSweep(jobs, false)
	status, n := s.run(ctx)
	if status != Broken {
		return Answer{Status: status}
	}
	stale, other := chains[s.rival(n).id], chains[s.turns[n].id]
	if stale.call <= other.ret {
		stale, other = other, stale
	}
	return impossible(stale.call, stale.callOp, other.retOp)
}

// link gives each version its reads and its successor. versions[0] is the zero
// that the resource starts at.
func (as *accesses) link() ([]version, Answer) {
	versions := append(make([]version, 0, len(as.kept)/2+2), version{reads: noExtent})
	byValue := make(map[int64]int, len(as.kept)/2+1)
	byValue[0] = 0
	for _, a := range as.kept {
		if op := &as.Ops[a.Op]; op.Kind == history.Write {
			byValue[op.Value] = len(versions)
			versions = append(versions, version{write: a, reads: noExtent})
		}
	}
	answer := Answer{Status: Holds}
	for _, a := range as.kept {
		op := &as.Ops[a.Op]
		n, written := byValue[op.Value]
		switch {
		case !written:
			answer.earlier(impossible(op.Return, a.Op, holds.None))
		case op.Kind == history.Read:
			versions[n].reads.add(as.extent(a))
		case a.Base != holds.None:
			if base, ok := byValue[as.Ops[a.Base].Value]; ok {
				answer.earlier(succeed(versions, base, n))
			}
		}
	}
	return versions, answer
}

// succeed makes version n replace base. If another did too, an update was lost.
func succeed(versions []version, base, n int) Answer {
	first := versions[base].next
	if first == 0 {
		versions[base].next = n
		return Answer{}
	}
	if versions[n].write.end < versions[first].write.end {
		first, n = n, first
	}
	versions[base].next = first
	return impossible(versions[n].write.end, versions[n].write.Op, versions[first].write.Op)
}

// follow walks the chain that starts at version n, and finds the first operation
// in it that was over before an earlier one began.
func (as *accesses) follow(versions []version, n int) (extent, Answer) {
	chain, answer := noExtent, Answer{}
	add := func(e extent) {
		if e.ret < chain.call {
			answer.earlier(impossible(chain.call, chain.callOp, e.retOp))
		}
		chain.add(e)
	}
	if n == 0 {
		chain.ret = -history.Never
	}
	for {
		v := &versions[n]
		v.reached = true
		if n > 0 {
			add(as.extent(v.write))
		}
		add(v.reads)
		if n = v.next; n == 0 {
			return chain, answer
		}
	}
}

// findCycle finds writes that each build on the next, and so are in no chain.
func (as *accesses) findCycle(versions []version) Answer {
	var cycle extent
	answer := Answer{}
	for _, v := range versions {
		if !v.reached {
			if answer.Status != Broken {
				cycle, answer = noExtent, Answer{Status: Broken}
			}
			cycle.add(as.extent(v.write))
			cycle.add(v.reads)
		}
	}
	if answer.Status == Broken {
		answer = impossible(cycle.call, cycle.callOp, cycle.retOp)
	}
	return answer
}
