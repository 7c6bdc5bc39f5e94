package schedule

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everything = Space{
	Kinds: Kinds(), Promised: [][]Kind{{}, ClientKinds()}, Servers: 5, Workers: 3,
	Targets: map[Kind][]int{Jump: {0, 3}, Stall: {1}, Restart: {2}, Failover: {4}},
}

func TestMostCasesAreInsideAPromiseAndEveryKindIsTried(t *testing.T) {
	const cases = 1000
	generator := everything.Generator()
	var seen []Kind
	var inside, faultless int
	for seed := range cases {
		s := generator.Example(seed)
		if !slices.ContainsFunc(s.Faults, func(f Fault) bool { return StrikesServer(f.Kind) }) {
			inside++
		}
		if len(s.Faults) == 0 {
			faultless++
		}
		for _, f := range s.Faults {
			seen = append(seen, f.Kind)
			if StrikesServer(f.Kind) {
				require.Subset(t, everything.Targets[f.Kind], f.Servers)
			}
		}
	}
	assert.Equal(t, Kinds(), Distinct(seen))
	assert.Greater(t, inside, cases*3/4)
	assert.InDelta(t, cases/10, faultless, cases/25)
}

func TestOnlyTheAllowedKindsAreDrawn(t *testing.T) {
	generator := Space{Kinds: []Kind{Delay}, Servers: 1, Workers: 1}.Generator()
	for seed := range 200 {
		for _, f := range generator.Example(seed).Faults {
			require.Equal(t, Delay, f.Kind)
		}
	}
}

func TestSimplifyingEndsAtThePlainSchedule(t *testing.T) {
	plain, err := Resolve(Schedule{})
	require.NoError(t, err)
	for seed := range 20 {
		s, err := Resolve(everything.Generator().Example(seed))
		require.NoError(t, err)
		for steps, moved := 0, true; moved; steps++ {
			require.Less(t, steps, 100)
			moved = false
			for simpler := range Simpler(s) {
				s, moved = simpler, true
				break
			}
		}
		assert.Empty(t, s.Faults)
		s.Faults = nil
		assert.Equal(t, plain, s)
	}
}

func TestTTLsAreWholeSecondsUnlessTheLockTakesFinerOnes(t *testing.T) {
	for _, fine := range []bool{false, true} {
		space := everything
		space.FineTTL = fine
		var fractions, mixed int
		for seed := range 300 {
			s, err := Resolve(space.Generator().Example(seed))
			require.NoError(t, err)
			if s.TTLs != nil {
				mixed++
				require.LessOrEqual(t, s.Work, slices.Min(s.TTLs)/2)
			}
			for _, variant := range append(slices.Collect(Simpler(s)), s) {
				if slices.ContainsFunc(append(variant.TTLs, variant.TTL), func(d time.Duration) bool { return d%time.Second != 0 }) {
					fractions++
				}
			}
		}
		assert.Positive(t, mixed)
		assert.Equal(t, fine, fractions > 0)
	}
}

func TestSomeHoldsLastForHundredsOfRenewalsWithinTheLimits(t *testing.T) {
	for ttl, want := range map[time.Duration]time.Duration{0: 120, time.Minute: 120, time.Hour: 4} {
		generator := Space{Kinds: []Kind{Overrun, Pause}, Servers: 1, Workers: 1, TTL: ttl}.Generator()
		var longest time.Duration
		for seed := range 300 {
			s, err := Resolve(generator.Example(seed))
			require.NoError(t, err)
			for _, f := range s.Faults {
				longest = max(longest, f.For/s.TTL)
			}
		}
		assert.Equal(t, want, longest, "in TTLs of %v", ttl)
	}
}
