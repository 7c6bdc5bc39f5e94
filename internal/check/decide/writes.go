package decide

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// reduceAccesses drops the unknown writes that nobody read, and ends the others at
// their first reader's return. That may be long after the write's own:
//
//	A1 read 0 at 0   A1 write 1 [1, 2] unknown   B1 read 0 at 3   B1 read 1 at 4
//	=> data ok
func reduceAccesses(l *holds.Lock) *accesses {
	firstRead, unique := firstReads(l)
	patterns := findWritePatterns(l, firstRead)
	as := &accesses{Lock: l, kept: make([]access, 0, len(l.Accesses)), formChains: unique}
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		end := holds.End(op)
		if op.Kind == history.Write {
			pattern := &patterns[a.Turn]
			readAt, wasRead := firstRead[op.Value]
			unknown := op.Outcome == history.Unknown
			if unknown && !wasRead && !pattern.needsUnreadWrites(unique) {
				continue
			}
			if unknown && wasRead && unique {
				end = max(op.Call, readAt)
			}
			if pattern.breaksChains() {
				as.formChains = false
			}
		}
		as.kept = append(as.kept, access{a, end})
	}
	return as
}

// firstReads returns when each value was first read, and whether every write has a
// value of its own. A value that a write builds on counts as read, at no known time.
// Where values repeat, an unknown write may have brought it back, as C's does here:
//
//	A1 write 1   B1 write 2   C1 write 1 unknown   A1 write 3
//	=> data ok
func firstReads(l *holds.Lock) (firstRead map[int64]time.Duration, unique bool) {
	firstRead = make(map[int64]time.Duration, len(l.Accesses)/2)
	note := func(value int64, at time.Duration) {
		first, seen := firstRead[value]
		if !seen || at < first {
			firstRead[value] = at
		}
	}
	written := append(make([]int64, 0, len(l.Accesses)/2+1), 0)
	for _, a := range l.Accesses {
		op := &l.Ops[a.Op]
		if op.Kind == history.Write {
			written = append(written, op.Value)
		} else {
			note(op.Value, op.Return)
		}
		if a.Base != holds.None && l.Ops[a.Base].Kind == history.Write {
			note(l.Ops[a.Base].Value, history.Never)
		}
	}
	slices.Sort(written)
	return firstRead, len(slices.Compact(written)) == len(written)
}

// A writePattern is how the writes of one turn relate to each other.
type writePattern struct {
	// writes counts them, and effective counts those that were accepted or read.
	writes, effective int
	// firstBase is the base of the first write, and mixedBases says that another
	// write has a different base.
	firstBase  int
	mixedBases bool
	// mayReorder says that the writes may have taken effect in another order than
	// that of their calls.
	mayReorder bool
	// lastEnd is when the turn's latest access was over, if the turn has begun.
	begun   bool
	lastEnd time.Duration
}

// needsUnreadWrites reports whether an unknown write of the turn can matter though
// nobody read it. A write may replace any write of its own turn, so the unread write
// can open the way for one whose own base is gone. Here 1 lands after 2, and 3 replaces 1:
//
//	A1 write 1 unknown   A1 read 0   B1 write 2   A1 write 3
//	=> data ok
func (p *writePattern) needsUnreadWrites(uniqueValues bool) bool {
	baseMayReturn := !uniqueValues || p.mayReorder
	return p.mixedBases && baseMayReturn
}

// breaksChains reports whether a write of the turn may have replaced another write of
// the turn in place of its base. Here 1 and 2 both build on 0, and no update is lost:
//
//	A1 read 0   A1 write 1 unknown   B1 read 1   A1 write 2
//	=> data ok
func (p *writePattern) breaksChains() bool {
	several := p.mixedBases || p.effective > 1
	return p.mayReorder && several
}

// findWritePatterns returns the pattern of each turn.
func findWritePatterns(l *holds.Lock, firstRead map[int64]time.Duration) []writePattern {
	patterns := make([]writePattern, l.Turns+1)
	for _, a := range l.Accesses {
		op, p := &l.Ops[a.Op], &patterns[a.Turn]
		unknown := op.Outcome == history.Unknown
		if p.begun && op.Call <= p.lastEnd {
			p.mayReorder = true
		}
		p.begun, p.lastEnd = true, op.Return
		if unknown {
			p.lastEnd = op.Call
		}
		if op.Kind != history.Write {
			continue
		}
		p.writes++
		if p.writes == 1 {
			p.firstBase = a.Base
		}
		_, wasRead := firstRead[op.Value]
		if wasRead || op.Outcome == history.OK {
			p.effective++
		}
		if a.Base != p.firstBase {
			p.mixedBases = true
		}
		mayLandLate := wasRead || a.Base == holds.None
		if unknown && mayLandLate {
			p.mayReorder = true
		}
	}
	return patterns
}
