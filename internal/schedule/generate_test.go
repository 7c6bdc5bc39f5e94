package schedule

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everything = Space{
	Kinds: Kinds(), Promised: [][]Kind{{}, ClientKinds()}, Servers: 5, Workers: 3,
	Targets: map[Kind][]int{Jump: {0, 3}, Compact: {0}, Evict: {0}, Stall: {1}, Restart: {2}, Failover: {4}},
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
				require.LessOrEqual(t, s.Work, s.TTL/2)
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

func TestEverySeedsVariedProgramsHaveEachOption(t *testing.T) {
	space := everything
	space.FineTTL = true
	related := func(names []string, joint string) bool {
		return len(names) > 1 && strings.HasPrefix(names[1], names[0]+joint)
	}
	wanted := map[string]func(Schedule) bool{
		"nested lock names":    func(s Schedule) bool { return related(s.Locks, "/") },
		"the inner name first": func(s Schedule) bool { return len(s.Locks) > 1 && strings.HasPrefix(s.Locks[0], s.Locks[1]+"/") },
		"a longer lock name":   func(s Schedule) bool { return related(s.Locks, "1") },
		"a longer client name": func(s Schedule) bool { return related(s.Names, "1") },
		"names in two cases":   func(s Schedule) bool { return len(s.Names) > 1 && strings.EqualFold(s.Names[0], s.Names[1]) },
		"two TTLs":             func(s Schedule) bool { return s.TTLs != nil },
		"a fine TTL":           func(s Schedule) bool { return s.TTL%time.Second != 0 },
		"every worker at once": func(s Schedule) bool { return s.Together && s.Workers == space.Workers },
		"impatient waiters":    func(s Schedule) bool { return s.Patience < s.Work },
	}
	for seed := range 30 {
		programs := space.Varied(32).Example(seed)
		for what, has := range wanted {
			assert.True(t, slices.ContainsFunc(programs, has), "seed %d has no program with %s", seed, what)
		}
		for _, p := range space.Small().Example(seed) {
			programs = append(programs, p.Schedule)
		}
		for _, s := range programs {
			_, err := Resolve(s)
			require.NoError(t, err)
		}
	}
}

func TestRelatedNamesAreAllDifferent(t *testing.T) {
	assert.Equal(t, []string{"jobs", "jobs/b", "jobs/b/c"}, related("jobs", "/", 3, false))
	assert.Equal(t, []string{"jobs", "jobs/1", "jobs/1/2"}, related("jobs", "/", 3, true))
	assert.Equal(t, []string{"node", "node1", "node12"}, related("node", longer, 3, false))
	assert.NoError(t, checkNames(related("node", otherCase, 8, false)))
}

func TestALineOfMutantsStaysValidAndInsideItsSpace(t *testing.T) {
	for _, space := range []Space{everything, {Kinds: []Kind{Overrun, Delay}, Servers: 1, Workers: 1, TTL: time.Hour}, {Servers: 1, Workers: 1}} {
		s, changes := space.Small().Example(1)[0].Schedule, 0
		for seed := range 300 {
			mutant := space.Mutants(s).Example(seed)
			_, err := Resolve(mutant)
			require.NoError(t, err)
			require.LessOrEqual(t, len(mutant.Faults), mostFaults)
			for _, f := range mutant.Faults {
				require.Contains(t, space.Kinds, f.Kind)
			}
			if !reflect.DeepEqual(mutant, s) {
				changes++
			}
			s = mutant
		}
		assert.Greater(t, changes, 150)
	}
}

func TestOnlyTwoSmallProgramsAndTheRacesRunOnACluster(t *testing.T) {
	var clients []int
	for _, s := range everything.Small().Example(1) {
		if s.Cluster {
			clients = append(clients, s.Clients)
		}
	}
	assert.Equal(t, append([]int{3, 3}, slices.Repeat([]int{2}, races)...), clients)
	alone := Space{Kinds: ClientKinds(), Servers: 1, Workers: 1}
	assert.False(t, slices.ContainsFunc(alone.Small().Example(1), func(p Program) bool { return p.Cluster }))
}
