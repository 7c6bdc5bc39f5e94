package html

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
)

func seconds(d time.Duration) string { return fmt.Sprintf("%.3fs", d.Seconds()) }

func exactly(d time.Duration) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.6f", d.Seconds()), "0"), ".") + "s"
}

func during(s timeline.Span) string {
	switch {
	case s.To == history.Never:
		return "From " + exactly(s.From) + ", with no end."
	case exactly(s.From) == exactly(s.To):
		return "At " + exactly(s.From) + "."
	}
	return fmt.Sprintf("From %s to %s (%v).", exactly(s.From), exactly(s.To), (s.To - s.From).Round(time.Microsecond))
}

func isAccess(op *history.Op) bool { return op.Kind == history.Read || op.Kind == history.Write }

func value(op *history.Op) string { return cmp.Or(name(op.Text), fmt.Sprint(op.Value)) }

func withToken(op *history.Op) string {
	if op.Token == 0 {
		return ""
	}
	return fmt.Sprintf(" (token %d)", op.Token)
}

// sentence says what op was, with no time in it and no full stop.
func sentence(op *history.Op) string {
	who := name(op.Client)
	switch op.Kind {
	case history.Fault:
		return cmp.Or(text.Clip(op.Text, longestText), cmp.Or(who, "A server")+" had a fault: "+name(op.Fault))
	case history.Expire:
		return "The server ended " + who + "'s session"
	case history.Stop:
		return strings.TrimSuffix(who+" stopped believing that it held the lock: "+text.Clip(op.Text, longestText), ": ")
	case history.Probe:
		return who + " tested whether a new client could get the lock" + answer(op, "it could not")
	case history.Acquire:
		if op.Outcome == history.OK {
			return who + " was granted the lock" + withToken(op)
		}
		return who + " asked for the lock" + answer(op, "it was refused")
	case history.Renew:
		return who + " renewed its lease" + answer(op, "it was told that it no longer held the lock")
	case history.Release:
		return who + " released the lock" + answer(op, "it was told that it no longer held it")
	case history.Read:
		if op.Outcome != history.OK {
			return who + " tried to read" + withToken(op) + answer(op, "the resource rejected it")
		}
		return who + " read " + value(op) + withToken(op)
	}
	return who + " wrote " + value(op) + withToken(op) + answer(op, "the resource rejected it")
}

func answer(op *history.Op, no string) string {
	switch op.Outcome {
	case history.No:
		return ", but " + no
	case history.Unknown:
		return ", and never learned the outcome"
	}
	return ""
}

// facts lists what sentence leaves out.
func facts(op *history.Op) (lines []string) {
	add := func(has bool, line string) {
		if has {
			lines = append(lines, line)
		}
	}
	leased := (op.Kind == history.Acquire || op.Kind == history.Renew) && op.Outcome == history.OK && holds.Claim(op) != history.Never
	add(leased, "Its lease was to last until "+exactly(holds.Claim(op))+".")
	add(op.Kind == history.Probe && op.Until != 0, "The lock was due by "+exactly(op.Until)+".")
	add(op.Deadline != 0, "Its context's deadline: "+exactly(op.Deadline)+".")
	add(isAccess(op) && op.Text != "" && op.Outcome != history.No, fmt.Sprintf("The checker, and porcupine's view, know this value as number %d.", op.Value))
	add(op.Shared, "It is a shared hold.")
	add(op.Outcome == history.Done, "The answer does not say whether the lock was still held.")
	add(op.Outcome == history.Unknown, "It may take effect at any later time, or never.")
	add(op.Error != "", "Error: "+text.Clip(op.Error, longestText))
	var names []string
	for _, field := range [][2]string{{"grant", op.Grant}, {"session", op.Session}, {"node", op.Node}, {"fault", op.Fault}} {
		if field[1] != "" {
			names = append(names, field[0]+" "+name(field[1]))
		}
	}
	add(len(names) > 0, "In the history: "+strings.Join(names, ", ")+".")
	return lines
}
