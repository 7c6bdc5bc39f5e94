package html

import (
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
)

// during says when something happened, as a sentence.
func during(s timeline.Span) string {
	from, to := timeline.ExactSeconds(s.From), timeline.ExactSeconds(s.To)
	switch {
	case s.To == history.Never:
		return "From " + from + ", with no end."
	case from == to:
		return "At " + from + "."
	}
	return fmt.Sprintf("From %s to %s (%v).", from, to, (s.To - s.From).Round(time.Microsecond))
}

// details lists, as sentences, what an operation's phrase leaves out.
func details(op *history.Op) (lines []string) {
	add := func(applies bool, line string) {
		if applies {
			lines = append(lines, line)
		}
	}
	asksForLease := op.Kind == history.Acquire || op.Kind == history.Renew
	leased := asksForLease && op.Outcome == history.OK && holds.Claim(op) != history.Never
	valueInWords := holds.IsAccess(op) && op.Text != "" && op.Outcome != history.No
	add(leased, "Its lease was to last until "+timeline.ExactSeconds(holds.Claim(op))+".")
	add(op.Kind == history.Probe && op.Until != 0, "The lock was due by "+timeline.ExactSeconds(op.Until)+".")
	add(op.Deadline != 0, "Its context's deadline: "+timeline.ExactSeconds(op.Deadline)+".")
	add(valueInWords, fmt.Sprintf("The checker, and porcupine's view, know this value as number %d.", op.Value))
	add(op.Shared, "It is a shared hold.")
	add(op.Outcome == history.Done, "The answer does not say whether the lock was still held.")
	add(op.Outcome == history.Unknown, "It may take effect at any later time, or never.")
	add(op.Error != "", "Error: "+text.Clip(op.Error, timeline.MaxText))
	var names []string
	for _, field := range [][2]string{{"grant", op.Grant}, {"session", op.Session}, {"node", op.Node}, {"fault", op.Fault}} {
		if field[1] != "" {
			names = append(names, field[0]+" "+timeline.Name(field[1]))
		}
	}
	add(len(names) > 0, "In the history: "+strings.Join(names, ", ")+".")
	return lines
}
