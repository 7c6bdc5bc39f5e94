package checker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

// TestBounds has the edges of notice, retention and handover that random histories seldom reach.
func TestBounds(t *testing.T) {
	const (
		lost    = "A acquire at 0 ttl 30   B acquire at 1 ttl 30   "
		session = "A acquire at 0 session_ttl 10   B acquire at 6   A reset at 5   "
		cut     = "A partition [1, 70]   A expire at 5   "
		readers = "A acquire at 0 ttl 30 shared   B acquire at 1 ttl 30 shared   "
	)
	for text, want := range map[string]string{
		// Pauses that overlap count once, and pauses apart add up.
		lost + "A pause [1, 20]   A pause [5, 10]   A check at 22":                     "notice ok",
		lost + "A pause [1, 20]   A pause [5, 10]   A check at 23":                     "notice broken",
		lost + "A pause [1, 10]   A pause [11, 20]   A pause [21, 30]   A check at 30": "notice ok",
		lost + "A pause [1, 10]   A pause [11, 20]   A pause [21, 30]   A check at 31": "notice broken: had run for 3.0s",
		lost + "A check [3, 9]":                                   "notice ok",
		session + "A check at 17":                                 "notice ok",
		session + "A check at 18":                                 "notice broken: and a TTL (10.0s)",
		session + "A pause [7, 27]   A check at 37":               "notice ok",
		readers + "C acquire at 9   A check at 20   B check at 5": "notice broken: still told A",

		"A acquire at 0 ttl 30 renewed   A check at 30":                                                         "retention n/a",
		"A acquire at 0 ttl 30 renewed   A check at 31":                                                         "retention ok",
		"A acquire at 50 ttl 30 renewed   A pause [0, 40]   A pause [1, 2]   A pause [3, 4]   A check at 99 no": "retention n/a",

		"A acquire [0, 2] ttl 4   P probe at 9":     "handover ok",
		"A acquire [0, 3] ttl 4   P probe at 9":     "handover broken",
		"A acquire [0, never] ttl 4   P probe at 2": "handover ok",
		// A refusal is a re-entry only after its grant.
		"A acquire at 0 no ttl 30   A acquire at 1 ttl 30   P probe at 9":                       "handover broken",
		"A acquire at 0 ttl 30   A release at 1 done   A acquire at 2 no ttl 30   P probe at 9": "handover ok",
		"A acquire [0, 9] ttl 40   A release at 9 done   B acquire at 11 ttl 4   P probe at 20": "handover ok",
		// A partition outlasts the session that it ended.
		cut + "C acquire at 9 session_ttl 4   C release at 10   B acquire at 20 no   P probe at 90": "handover n/a",
		"server crash [0, never]   B acquire [1, 80] ttl 4   P probe at 90":                         "handover n/a",
		readers + "B release at 2 done   A release at 3 done   C acquire at 9 no   P probe at 20":   "handover broken: A's release did not free",
	} {
		t.Run(text, func(t *testing.T) {
			h := parseHistory(t, text)
			expect(t, h, want)
			property, verdict, _ := strings.Cut(want, " ")
			holds := definitions[checker.Property(property)].holds(oracle.Reading{}, h)
			assert.Equal(t, !strings.HasPrefix(verdict, "broken"), holds, "the oracle")
		})
	}
}

// Stamps may be 146 years from the origin, and a TTL may be any length.
func TestBoundsOfTimeChangeNoVerdict(t *testing.T) {
	const far = 1<<62 - time.Hour
	for seed := range *histories / 40 {
		d := oracle.Seeded(seed, 4, false)
		for _, h := range []history.History{d.Tenures(), d.Handovers()} {
			want := check(t, h).Verdicts
			shift := []time.Duration{far, -far}[seed%2]
			for i := range h.Ops {
				moveBy(&h.Ops[i], shift)
			}
			got := check(t, h).Verdicts
			for p := range definitions {
				require.Equal(t, want[p], got[p], "%s\n%s", p, encoded(h))
			}

			h.Ops[0].Call, h.Ops[0].SessionTTL = -far-time.Minute, history.Never
			require.NotEqual(t, checker.Unknown, check(t, h).Verdicts[checker.Handover])
		}
	}
}

func moveBy(op *history.Op, shift time.Duration) {
	op.Call += shift
	if op.Return != history.Never {
		op.Return += shift
	}
	for _, bound := range []*time.Duration{&op.Until, &op.Deadline} {
		if *bound != 0 {
			*bound += shift
		}
	}
}
