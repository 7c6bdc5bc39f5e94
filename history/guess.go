package history

import (
	"fmt"
	"slices"
	"time"
)

// A guess is a sentence, without its full stop, on what a call was taken to mean.
type guess string

const (
	guessNotHeld  guess = "A failed release or renewal whose error reads like \"not held\" is the lock's word that it was not held"
	guessTimeout  guess = "A failed release or renewal whose error speaks of a timeout may have taken effect"
	guessNoEffect guess = "A failed release or renewal with no word of a timeout or of \"not held\" did nothing"
	guessDone     guess = "A release that is :ok but has an :error does not say whether the lock was still held"
	guessToken    guess = "An acquire's :token is a fencing token"
	guessReentry  guess = "An acquire by the process that holds the lock is a re-entry, since it has the same token, or the file shows nested holds being released"
	guessRenewal  guess = "An acquire that follows a failed release, and has the same token, goes on with the same hold"
	guessMutex    guess = "An acquire by the process that holds the lock is a second grant, as in Knossos's mutex, since it has a new token, or nothing in the file shows a re-entrant lock"
	guessThread   guess = "A process that takes over from one that ended in :info is the same client, and may use its hold"
)

// guesses counts the calls that each guess was made for.
type guesses []guessCount

type guessCount struct {
	guess
	calls int
	first time.Duration
}

// add counts the call made at a given time. The empty guess is none.
func (g *guesses) add(what guess, at time.Duration) {
	if what == "" {
		return
	}
	i := slices.IndexFunc(*g, func(c guessCount) bool { return c.guess == what })
	if i < 0 {
		*g = append(*g, guessCount{what, 1, at})
		return
	}
	c := &(*g)[i]
	c.calls, c.first = c.calls+1, min(c.first, at)
}

func (g guesses) sentences() []string {
	var all []string
	for _, c := range g {
		which := "1 call, at"
		if c.calls > 1 {
			which = fmt.Sprintf("%d calls, the first at", c.calls)
		}
		all = append(all, fmt.Sprintf("%s (%s %.3fs).", c.guess, which, c.first.Seconds()))
	}
	return all
}
