package cause

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// maxQuoted is the most characters of a message that a story quotes.
const maxQuoted = 90

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3fs", d.Seconds())
	}
	return fmt.Sprintf("%.1fs", d.Seconds())
}

func quote(m *trace.Message) string { return "`" + text.Shorten(m.Text, maxQuoted) + "`" }

// exchange quotes a request and its answer.
func (a *analysis) exchange(i int) string {
	answer := a.answer(i)
	if answer == nil {
		return quote(a.message(i))
	}
	return strings.TrimSuffix(quote(a.message(i)), "`") + " → " + text.Shorten(answer.Text, maxQuoted) + "`"
}

// landing is the start of a sentence on a request's arrival: "A's `DEL k`, sent by its release at 15.0s, landed at 25.5s".
func (a *analysis) landing(i int) string {
	m := a.message(i)
	from := "by its " + string(m.Call)
	if m.Call == trace.Background {
		from = "in the background"
	}
	if m.Pair != trace.None && a.message(m.Pair).TimedOut {
		return fmt.Sprintf("%s's %s, sent %s at %s, timed out on %s, yet was carried out", m.Client, quote(m), from, seconds(m.Sent), m.Server)
	}
	if !m.Delayed() {
		return fmt.Sprintf("%s's %s, sent %s, reached %s at %s", m.Client, quote(m), from, m.Server, seconds(m.Arrived))
	}
	return fmt.Sprintf("%s's %s, sent %s at %s, landed only at %s", m.Client, quote(m), from, seconds(m.Sent), seconds(m.Arrived))
}

// entryOn names a change's entry, and its server if there are several.
func (a *analysis) entryOn(c *trace.Change) string {
	another := slices.ContainsFunc(a.trace.Lanes, func(l trace.Lane) bool { return l.Server != a.server(c) })
	if another {
		return c.Entry.String() + " on " + a.server(c)
	}
	return c.Entry.String()
}

// ended is a clause on how a mark ended with no request to blame: "key k expired at 30.0s".
func (a *analysis) ended(f *fate) string {
	entry, at := a.entryOn(f.end), seconds(f.at)
	switch {
	case f.how == jumpedOver:
		return fmt.Sprintf("%s ran out early, at %s, because %s's clock had jumped forward", entry, at, a.server(f.end))
	case f.how == forgot && f.end.Why == trace.ByRestart:
		return fmt.Sprintf("%s was gone when %s came back from a restart at %s", entry, a.server(f.end), at)
	case f.how == forgot && f.end.Why == trace.ByEviction:
		return fmt.Sprintf("%s was evicted at %s, when %s's memory was full", entry, at, a.server(f.end))
	case f.how == forgot:
		return fmt.Sprintf("%s had not been copied to %s, which was promoted at %s and took over without it", entry, a.promoted(f.end), at)
	case f.end.Why == trace.BySessionEnd:
		return fmt.Sprintf("%s went with its %s, which the server ended at %s", entry, f.end.Entry.Session, at)
	case f.end.Why == trace.ByRequest:
		return fmt.Sprintf("%s outlived its lease at %s, and %s cleared it away", entry, at, a.author(f.end).Client)
	}
	return fmt.Sprintf("%s expired at %s", entry, at)
}

// because gives the error that a call returned, in brackets.
func because(op *history.Op) string {
	if op.Error == "" {
		return ""
	}
	return " (" + text.Shorten(op.Error, maxQuoted) + ")"
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
