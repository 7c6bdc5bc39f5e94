package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Assumptions returns, in plain sentences, what the verdicts on h take for
// granted: first what its reader assumed, then what follows from operations
// that leave something unsaid. It does not sort h.
func Assumptions(h history.History) []string {
	return slices.Concat(h.Assumed, aboutHolds(h.Ops), aboutAccesses(h.Ops))
}

// An assumption applies to some of a history's grants, or of its reads and writes.
type assumption struct {
	text  string
	count int
}

// state returns a sentence for each assumption that applies to any of total things.
func state(total int, one, many string, all ...assumption) []string {
	things := many
	if total == 1 {
		things = one
	}
	var sentences []string
	for _, a := range all {
		if a.count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s (%d of %d %s).", a.text, a.count, total, things))
		}
	}
	return sentences
}

// A name is that of a grant or a client, on one lock.
type name struct{ lock, name string }

func aboutHolds(ops []history.Op) []string {
	type hold struct{ granted, leased, brief, ended bool }
	byName := make(map[name]hold, len(ops)/4)
	for i := range ops {
		op := &ops[i]
		granted := op.Kind == history.Acquire && op.Outcome == history.OK
		if !granted && op.Kind != history.Release && op.Kind != history.Stop {
			continue
		}
		key := name{op.Lock, op.Grant}
		h := byName[key]
		if granted {
			brief := op.Until == 0 && op.TTL != 0 && op.TTL < time.Millisecond
			h.granted = true
			h.leased = h.leased || holds.Claim(op) != history.Never
			h.brief = h.brief || brief
		} else {
			h.ended = true
		}
		byName[key] = h
	}
	unleased := assumption{text: "A hold that claims no lease has no end: it lasts until it is released or its session expires"}
	brief := assumption{text: "A lease of less than a millisecond is meant to be that short"}
	unended := assumption{text: "A holder with no release and no stop believes that it holds the lock to the end of the history"}
	grants := 0
	for _, h := range byName {
		if h.granted {
			grants++
			unleased.countIf(!h.leased)
			brief.countIf(h.brief)
			unended.countIf(!h.ended)
		}
	}
	return state(grants, "grant", "grants", unleased, brief, unended)
}

func aboutAccesses(ops []history.Op) []string {
	// A loose reader is a client that has read with no grant.
	grants, readers, looseReaders := map[name]bool{}, map[name]bool{}, map[name]bool{}
	for i := range ops {
		op := &ops[i]
		if op.Kind != history.Read || op.Outcome != history.OK {
			continue
		}
		readers[name{op.Lock, op.Client}] = true
		if op.Grant == "" {
			looseReaders[name{op.Lock, op.Client}] = true
		} else {
			grants[name{op.Lock, op.Grant}] = true
		}
	}
	tied := assumption{text: "Where a write or a read names no grant, the write builds on its client's last read"}
	blind := assumption{text: "A holder that writes without reading may replace any value, and loses no update by that"}
	writes := 0
	for i := range ops {
		op := &ops[i]
		if op.Kind != history.Write || op.Outcome == history.No {
			continue
		}
		client := name{op.Lock, op.Client}
		looseWrite := op.Grant == "" && readers[client]
		byClient := looseReaders[client] || looseWrite
		writes++
		tied.countIf(byClient)
		blind.countIf(!byClient && !grants[name{op.Lock, op.Grant}])
	}
	return state(writes, "write", "writes", tied, blind)
}

func (a *assumption) countIf(applies bool) {
	if applies {
		a.count++
	}
}
