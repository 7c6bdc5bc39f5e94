package timeline

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A Loss is a lost update: the write Over replaced the write Lost without having seen it.
type Loss struct{ Lost, Over int }

// findLosses looks for a write that came wholly between another and its base.
func (c *Chart) findLosses() {
	// A value that is written twice may have come back in between.
	written := map[int64]int{0: 1}
	for _, a := range c.lock.Accesses {
		if op := &c.Ops[a.Op]; op.Kind == history.Write {
			written[op.Value]++
		}
	}
	last := None
	for _, a := range c.lock.Accesses {
		op := &c.Ops[a.Op]
		if op.Kind != history.Write || op.Outcome != history.OK {
			continue
		}
		if last != None && c.unseen(last, a) && written[c.Ops[a.Base].Value] == 1 &&
			c.Ops[a.Base].Return < c.Ops[last].Call && c.Ops[last].Return < op.Call {
			c.Losses = append(c.Losses, Loss{last, a.Op})
		}
		last = a.Op
	}
}

// unseen reports whether over builds on something other than another turn's write, lost.
func (c *Chart) unseen(lost int, over holds.Access) bool {
	return over.Base != None && c.lock.AccessOf(lost).Turn != over.Turn && c.Ops[over.Base].Value != c.Ops[lost].Value
}

// LossIn returns the lost update that a finding tells of, if it tells of one. The
// checker finds more of them than Losses has, such as that of a delayed write.
func (c *Chart) LossIn(f checker.Finding) (Loss, bool) {
	if f.Property != checker.Data {
		return Loss{}, false
	}
	writes := slices.DeleteFunc(slices.Clone(c.lock.Accesses), func(a holds.Access) bool {
		return c.Ops[a.Op].Kind != history.Write || !slices.Contains(f.Witness, a.Op)
	})
	// The finding's span runs from the landing of the one write to that of the other.
	for _, over := range writes {
		for _, lost := range writes {
			if c.unseen(lost.Op, over) && min(c.lock.Landed(over.Op), c.End) == f.To && min(c.lock.Landed(lost.Op), c.Ops[lost.Op].Return) == f.From {
				return Loss{lost.Op, over.Op}, true
			}
		}
	}
	return Loss{}, false
}
