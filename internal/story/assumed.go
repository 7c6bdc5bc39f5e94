package story

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/ledger"
)

// Assumptions returns, in plain sentences, what the verdicts on h take for
// granted: first what its reader assumed, then what follows from operations
// that leave something unsaid. It does not sort h.
func Assumptions(h history.History) []string {
	all := slices.Clone(h.Assumed)
	g := findGaps(h.Ops)
	if g.unleased > 0 {
		all = append(all, fmt.Sprintf("A hold that claims no lease has no end: it lasts until it is released or its session expires (%s).",
			share(g.unleased, g.grants, "grant")))
	}
	if g.unended > 0 {
		all = append(all, fmt.Sprintf("A holder with no release and no stop believes that it holds the lock to the end of the history (%s).",
			share(g.unended, g.grants, "grant")))
	}
	if g.tied > 0 {
		all = append(all, fmt.Sprintf("Where a write or the read before it names no grant, the write builds on its client's last read (%s).",
			share(g.tied, g.writes, "write")))
	}
	return all
}

// gaps counts the operations that leave something unsaid.
type gaps struct {
	grants, unleased, unended int
	writes, tied              int
}

func findGaps(ops []history.Op) gaps {
	type grant struct{ lock, name string }
	type hold struct{ granted, leased, ended bool }
	holds := map[grant]hold{}
	var g gaps
	for i := range ops {
		op := &ops[i]
		key := grant{op.Lock, op.Grant}
		switch {
		case op.Kind == history.Acquire && op.Outcome == history.OK:
			h := holds[key]
			holds[key] = hold{true, h.leased || ledger.Claim(op) != history.Never, h.ended}
		case op.Kind == history.Release || op.Kind == history.Stop:
			h := holds[key]
			holds[key] = hold{h.granted, h.leased, true}
		case op.Kind == history.Write:
			g.writes++
			if op.Grant == "" {
				g.tied++
			}
		}
	}
	for _, h := range holds {
		if !h.granted {
			continue
		}
		g.grants++
		if !h.leased {
			g.unleased++
		}
		if !h.ended {
			g.unended++
		}
	}
	return g
}

// share is such as "1 of 3 grants".
func share(part, whole int, noun string) string {
	if whole != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d of %d %s", part, whole, noun)
}
