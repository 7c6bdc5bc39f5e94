package cause

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/holds"
)

// wrongClock returns the skew by which request i was wrong, or none. That takes a request with a time
// of day in it, and a skew of its sender or of another of the nodes. A skew alone may be a coincidence.
func (a *analysis) wrongClock(i int, others ...string) int {
	if i == none || !slices.ContainsFunc(words(a.message(i).Text), isTimeOfDay) {
		return none
	}
	skew := a.fault(a.message(i).Node, 0, a.message(i).Sent, history.FaultSkew)
	for _, node := range others {
		skew = firstOf(skew, a.fault(node, 0, a.message(i).Sent, history.FaultSkew))
	}
	return skew
}

// skewDuring returns the last skew that struck a node while a call was out, or none. A lease that the call counted on its wall clock moved with that.
func (a *analysis) skewDuring(call int) int {
	op := &a.Ops[call]
	skew := a.fault(holds.Node(op), op.Call, op.Return, history.FaultSkew)
	if skew == none || a.Ops[skew].Call < op.Call {
		return none
	}
	return skew
}

// isTimeOfDay reports whether a word is a date near that of every case, or such a time since 1970 in any usual unit.
func isTimeOfDay(word string) bool {
	const near = 7 * 24 * time.Hour
	date, err := time.Parse(time.DateOnly, word[:min(len(word), len(time.DateOnly))])
	if err == nil {
		return date.Sub(driver.Epoch).Abs() < near
	}
	whole, _, _ := strings.Cut(word, ".")
	number, err := strconv.ParseInt(whole, 10, 64)
	return err == nil && slices.ContainsFunc([]int64{1, 1e3, 1e6, 1e9}, func(perSecond int64) bool {
		return time.Unix(number/perSecond, 0).Sub(driver.Epoch).Abs() < near
	})
}

// blameClock blames an expiry that a client worked out from its own clock, which is the same bug whichever request shows it.
func (a *analysis) blameClock(d *diagnosis, skew int) {
	d.mechanism, d.id, d.remedy = ClientClock, nil, ""
	d.say("The expiry goes by a client's own clock, and %s", a.Ops[skew].Text)
	d.trial = Trial{Without: []int{skew}}
}
