package terminal

import (
	"fmt"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
)

// The most operations that Witness lists, and the most characters that it quotes of an error.
const (
	maxWitness = 30
	maxError   = 70
)

// Witness lists the operations that show a finding: when each was called, when
// it returned, and what it was.
func Witness(h history.History, f checker.Finding) []string {
	var lines []string
	for n, i := range f.Witness {
		if n == maxWitness {
			return append(lines, fmt.Sprintf("and %d more", len(f.Witness)-maxWitness))
		}
		line := witnessLine(&h.Ops[i])
		if i == f.Culprit {
			line += "   <- the cause"
		}
		lines = append(lines, line)
	}
	return lines
}

func witnessLine(op *history.Op) string {
	called, returned := timeline.Seconds(op.Call, 3), timeline.Seconds(op.Return, 3)
	switch {
	case op.Return == history.Never:
		returned = "never"
	case returned == called:
		returned = ""
	}
	what := timeline.Phrase(op)
	switch {
	case op.Until != 0 && op.Kind == history.Probe:
		what += "; due by " + timeline.Seconds(op.Until, 3)
	case op.Until != 0:
		what += "; lease until " + timeline.Seconds(op.Until, 3)
	}
	if op.Error != "" && op.Outcome == history.Unknown {
		what += "; error: " + text.Clip(op.Error, maxError)
	}
	return fmt.Sprintf("%10s %10s  %s", called, returned, oneLine(what))
}
