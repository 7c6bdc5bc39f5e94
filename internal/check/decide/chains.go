package decide

import (
	"context"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A version is one value of the resource.
type version struct {
	write access
	// reads has the last call and the first return among its reads.
	reads extent
	// next is the version that replaced it by a compare-and-set, or 0.
	next int
	// reached says that the version is in a chain.
	reached bool
}

// An extent is the last call and the first return of some operations.
type extent struct{ lastCall, firstReturn bound }

var noExtent = extent{bound{-history.Never, holds.None}, bound{history.Never, holds.None}}

func (e *extent) add(other extent) {
	if other.lastCall.at > e.lastCall.at {
		e.lastCall = other.lastCall
	}
	if other.firstReturn.at < e.firstReturn.at {
		e.firstReturn = other.firstReturn
	}
}

// contradicts is the break in which e's last call came after other's first return.
func (e *extent) contradicts(other extent) Answer {
	return impossible(e.lastCall.at, e.lastCall.op, other.firstReturn.op)
}

func (as *accesses) extent(a access) extent {
	return extent{bound{as.Ops[a.Op].Call, a.Op}, bound{a.end, a.Op}}
}

// followChains decides accesses that form chains, with no search. Each compare-and-set
// names the value that it replaced, so the values form chains, each starting at zero
// or at a plain write. A chain must have the resource to itself while it lasts, which
// makes it a hold for the sweep. Here B's write falls inside A's chain:
//
//	A1 write 1   B1 write 2   C1 read 1
//	=> data broken
func (as *accesses) followChains(ctx context.Context) Answer {
	versions, answer := as.link()
	var chains []extent
	var chainHolds []hold
	for n, v := range versions {
		if n == 0 || v.write.Base == holds.None {
			chain, a := as.follow(versions, n)
			answer.keepEarliestBreak(a)
			endings := []ending{{earliestEnd: chain.lastCall.at, latestStart: chain.firstReturn.at, expire: holds.None}}
			chainHolds = append(chainHolds, hold{id: len(chains), latestStart: chain.firstReturn.at, endings: endings})
			chains = append(chains, chain)
		}
	}
	if answer.Status == Broken {
		return answer
	}
	cycle := as.findCycle(versions)
	if cycle.Status == Broken {
		return cycle
	}
	s := newSweep(chainHolds, false, 1)
	status, failed := s.run(ctx)
	if status != Broken {
		return Answer{Status: status}
	}
	stale, other := chains[s.rival(failed).id], chains[s.placements[failed].id]
	if stale.lastCall.at <= other.firstReturn.at {
		stale, other = other, stale
	}
	return stale.contradicts(other)
}

// link gives each version its reads and its successor. versions[0] is the zero
// that the resource starts at.
func (as *accesses) link() ([]version, Answer) {
	versions := append(make([]version, 0, len(as.kept)/2+2), version{reads: noExtent})
	byValue := make(map[int64]int, len(as.kept)/2+1)
	byValue[0] = 0
	for _, a := range as.kept {
		op := &as.Ops[a.Op]
		if op.Kind == history.Write {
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
			answer.keepEarliestBreak(impossible(op.Return, a.Op, holds.None))
		case op.Kind == history.Read:
			versions[n].reads.add(as.extent(a))
		case a.Base != holds.None:
			if base, ok := byValue[as.Ops[a.Base].Value]; ok {
				answer.keepEarliestBreak(setSuccessor(versions, base, n))
			}
		}
	}
	return versions, answer
}

// setSuccessor makes version n replace base. If another did too, an update was lost,
// even where the two writes overlap:
//
//	A1 read 0 at 0   B1 read 0 at 0   A1 write 1 [1, 2]   B1 write 2 [1, 2]
//	=> data broken: update was lost
func setSuccessor(versions []version, base, n int) Answer {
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
// in it that was over before an earlier one began:
//
//	A1 read 0   A1 write 1   B1 read 0
//	=> data broken
func (as *accesses) follow(versions []version, n int) (extent, Answer) {
	chain, answer := noExtent, Answer{}
	add := func(e extent) {
		if e.firstReturn.at < chain.lastCall.at {
			answer.keepEarliestBreak(chain.contradicts(e))
		}
		chain.add(e)
	}
	if n == 0 {
		chain.firstReturn.at = -history.Never
	}
	for {
		v := &versions[n]
		v.reached = true
		if n > 0 {
			add(as.extent(v.write))
		}
		add(v.reads)
		n = v.next
		if n == 0 {
			return chain, answer
		}
	}
}

// findCycle finds writes that each build on the next, and so are in no chain:
//
//	A1 read 2   A1 write 1   B1 read 1   B1 write 2
//	=> data broken
func (as *accesses) findCycle(versions []version) Answer {
	cycle := noExtent
	for _, v := range versions {
		if !v.reached {
			cycle.add(as.extent(v.write))
			cycle.add(v.reads)
		}
	}
	if cycle == noExtent {
		return Answer{}
	}
	return cycle.contradicts(cycle)
}
