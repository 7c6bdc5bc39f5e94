package history

import (
	"fmt"
	"slices"
	"time"
)

// An assumption is a sentence, without its full stop, on what a call was taken to mean.
type assumption string

const (
	assumeNotHeld assumption = `A failed release or renewal whose error reads like "not held" ` +
		"is the lock's word that it was not held"
	assumeTimeout  assumption = "A failed release or renewal whose error speaks of a timeout may have taken effect"
	assumeNoEffect assumption = `A failed release or renewal with no word of a timeout or of "not held" did nothing`
	assumeDone     assumption = "A release that is :ok but has an :error does not say whether the lock was still held"
	assumeToken    assumption = "An acquire's :token is a fencing token"
	assumeReentry  assumption = "An acquire by the process that holds the lock is a re-entry, " +
		"since it has the same token, or the file shows nested holds being released"
	assumeRenewal assumption = "An acquire that follows a failed release, and has the same token, goes on with the same hold"
	assumeMutex   assumption = "An acquire by the process that holds the lock is a second grant, as in Knossos's mutex, " +
		"since it has a new token, or nothing in the file shows a re-entrant lock"
	assumeThread assumption = "A process that takes over from one that ended in :info is the same client, and may use its hold"
)

// assumptions counts the calls that each assumption was made for, in the order of their first use.
type assumptions []assumptionCount

type assumptionCount struct {
	assumption
	calls int
	first time.Duration
}

// add counts the call made at a given time. It ignores the empty assumption.
func (a *assumptions) add(what assumption, at time.Duration) {
	if what == "" {
		return
	}
	i := slices.IndexFunc(*a, func(c assumptionCount) bool { return c.assumption == what })
	if i < 0 {
		*a = append(*a, assumptionCount{what, 1, at})
		return
	}
	c := &(*a)[i]
	c.calls++
	c.first = min(c.first, at)
}

// sentences returns the assumptions as History.Assumed has them.
func (a assumptions) sentences() []string {
	var all []string
	for _, c := range a {
		which := "1 call, at"
		if c.calls > 1 {
			which = fmt.Sprintf("%d calls, the first at", c.calls)
		}
		all = append(all, fmt.Sprintf("%s (%s %.3fs).", c.assumption, which, c.first.Seconds()))
	}
	return all
}
