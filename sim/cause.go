package sim

import (
	"context"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
)

// A Cause is why a property broke, by what the servers did. docs/causes.md describes it.
// Its strings quote the lock's keys and values, and are text, never markup.
type Cause struct {
	// ID is the same whichever faults expose the bug, and is what [Accept] takes. It is empty if the
	// servers' state showed no cause. Client and Call are then the history's guess, if it has one.
	ID string
	// Client sent Message, or should have sent one, from Call: "acquire", "renew", "release",
	// "background", "open", "read" or "write". Source is the file and line in the lock's code, if that is known.
	Client, Call, Message, Source string
	// Confirmed says that the break went away in a replay in which the cause was harmless.
	Confirmed     bool
	Story, Remedy string
}

// Causes is like [Run], and returns the cause of each property that the schedule breaks, promised or not.
func Causes(ctx context.Context, p Protocol, s Schedule, opts ...Option) (map[checker.Property]Cause, error) {
	protocol := lower(p)
	if err := protocol.Validate(); err != nil {
		return nil, err
	}
	findings, err := search.Breaks(ctx, protocol, s, apply(opts).wall)
	if err != nil {
		return nil, err
	}
	causes := map[checker.Property]Cause{}
	for _, f := range findings {
		var out Cause
		if f.Cause != nil {
			c := f.Cause
			out = Cause{c.ID, c.Client, c.Call, c.Message, c.Place(), c.Confirmed, c.Story, c.Remedy}
		}
		causes[f.Property] = out
	}
	return causes, nil
}
