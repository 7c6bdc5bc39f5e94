package decide

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// twoGrants has B granted the lock at the given second. A's lease lasts until 30.
func twoGrants(second time.Duration) (*holds.Lock, Whole) {
	grant := func(client string, at time.Duration) history.Op {
		return history.Op{
			Client: client, Grant: client, Kind: history.Acquire,
			Call: at, Return: at + 1, TTL: 30 * time.Second, Outcome: history.OK,
		}
	}
	refused := grant("C", 0)
	refused.Outcome = history.No
	l := holds.New([]history.Op{refused, grant("A", 0), grant("B", second*time.Second)})
	return l.Locks[0], Wholes(l, Budget{Steps: 1000, Memory: 1 << 20})[0]
}

func TestPorcupineDisputesASweepThatIsWrongEitherWay(t *testing.T) {
	for second, wrong := range map[time.Duration][]Status{10: {Holds, Nothing}, 40: {Broken}} {
		lock, whole := twoGrants(second)
		for _, status := range wrong {
			assert.Equal(t, Disputed, whole.Lease(t.Context(), NewLeases(t.Context(), lock), Answer{Status: status}).Status)
		}
	}
}

func TestPorcupineAnswersWhereASweepGaveUp(t *testing.T) {
	lock, whole := twoGrants(40)
	a := whole.Lease(t.Context(), NewLeases(t.Context(), lock), Answer{Status: Undecided})
	assert.Equal(t, Answer{Status: Holds, Porcupine: true}, a)

	lock, whole = twoGrants(10)
	a = whole.Lease(t.Context(), NewLeases(t.Context(), lock), Answer{Status: Undecided})
	assert.Equal(t, Broken, a.Status)
	assert.Equal(t, []string{"A", "B"}, []string{lock.Ops[a.First.Acquire].Client, lock.Ops[a.Second.Acquire].Client})
}

func TestTheSweepAnswersWherePorcupineGaveUp(t *testing.T) {
	lock, whole := twoGrants(40)
	whole.limit.Steps = 1
	assert.Equal(t, Answer{Status: Holds}, whole.Lease(t.Context(), NewLeases(t.Context(), lock), Answer{Status: Holds}))
}
