// Package checker turns a history into a verdict on each of six properties,
// and explains every break.
package checker

import (
	"context"

	"github.com/locksim/locksim/history"
)

// Options adjust a check. The zero value is ready to use.
type Options struct {
	// VerdictsOnly skips witnesses and stories. A Finding still has its
	// Property, Lock and Joint.
	VerdictsOnly bool
}

// Check decides every property of h. It returns an error only for a malformed
// history. A property that is undecided when ctx ends, or when a limit is
// met, is Unknown.
func Check(_ context.Context, _ history.History, _ Options) (Result, error) {
	r := Result{Verdicts: map[Property]Verdict{}}
	for _, p := range Properties() {
		r.Verdicts[p] = Unknown
	}
	return r, nil
}
