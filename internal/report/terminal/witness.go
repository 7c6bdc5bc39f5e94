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
	if f.Cycle != nil {
		h = timeline.ByLane(h)
	}
	var lines []string
	for n, i := range f.Witness {
		if n == maxWitness {
			return append(lines, fmt.Sprintf("and %d more", len(f.Witness)-maxWitness))
		}
		line := witnessLine(&h.Ops[i])
		if i == f.Culprit {
			line += "   <- the cause, most likely"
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
	return fmt.Sprintf("%10s %10s  %s", called, returned, oneLine(fields(op)))
}

// fields gives op as its line in a history's file has it, so that a reader can find
// it there: "A acquire: ok, token 2". The story beside it tells it in words.
func fields(op *history.Op) string {
	line := timeline.Name(op.Client) + " " + string(op.Kind)
	switch {
	case op.Kind == history.Fault:
		return timeline.Phrase(op)
	case op.Kind == history.Stop && op.Text != "":
		return line + ": " + text.Clip(op.Text, timeline.MaxText)
	case op.Kind == history.Stop || op.Kind == history.Expire:
		return line
	}
	answeredRead := op.Kind == history.Read && op.Outcome == history.OK
	if op.Kind == history.Write || answeredRead {
		line += " " + timeline.Value(op)
	}
	line += ": " + string(op.Outcome)
	if op.Kind == history.Check && op.Text != "" {
		line += " (" + text.Clip(op.Text, maxError) + ")"
	}
	if op.Token != 0 {
		line += fmt.Sprintf(", token %d", op.Token)
	}
	if op.Until != 0 {
		line += ", until " + timeline.Seconds(op.Until, 3)
	}
	if op.Error != "" && op.Outcome == history.Unknown {
		line += " (" + text.Clip(op.Error, maxError) + ")"
	}
	return line
}
