package tracer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/trace"
)

func TestAnExpiryIsDatedWhenItWasDueUnlessTheEntryWasWrittenLater(t *testing.T) {
	const due, swept = 10 * time.Second, 12 * time.Second
	entry := trace.Entry{Kind: "key", Name: "lock", Expires: due}
	seen := func(at time.Duration, what trace.Step) step {
		return step{Change: trace.Change{At: at, Step: what, Entry: entry}, seenAt: at, decides: true}
	}
	for written, ends := range map[time.Duration]time.Duration{due - time.Second: due, due + time.Second: swept} {
		book := newLedger(&server{}, nil, nil, nil)
		book.explain(seen(written, trace.Created))
		end := book.explain(seen(swept, trace.Removed))
		assert.Equal(t, trace.ByExpiry, end.Why)
		assert.Equal(t, ends, end.At, "written at %v", written)
	}
}
