package timeline

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A Loss is a lost update: the write Over replaced the write Lost without having seen it.
type Loss = checker.LostUpdate

// findLosses looks for a write that came wholly between another and its base.
func (c *Chart) findLosses() {
	// A value that is written twice may have come back in between.
	written := map[int64]int{0: 1}
	for _, a := range c.lock.Accesses {
		op := &c.Ops[a.Op]
		if op.Kind == history.Write {
			written[op.Value]++
		}
	}
	last := None
	for _, a := range c.lock.Accesses {
		op := &c.Ops[a.Op]
		if op.Kind != history.Write || op.Outcome != history.OK {
			continue
		}
		if last != None && c.cameBetween(last, a) && written[c.Ops[a.Base].Value] == 1 {
			c.Losses = append(c.Losses, Loss{Lost: last, Over: a.Op})
		}
		last = a.Op
	}
}

// cameBetween reports whether lost is another turn's write, of another value, that
// came wholly between the write over and the answer that over builds on.
func (c *Chart) cameBetween(lost int, over holds.Access) bool {
	if over.Base == None || c.lock.AccessOf(lost).Turn == over.Turn {
		return false
	}
	base, write := &c.Ops[over.Base], &c.Ops[lost]
	return base.Value != write.Value && base.Return < write.Call && write.Return < c.Ops[over.Op].Call
}
