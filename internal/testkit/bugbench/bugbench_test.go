package bugbench

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/bugbench/results"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// alteredLock is sqlite-row with another Acquire.
func alteredLock(t *testing.T, name string, acquire func(context.Context, sim.Lock) (sim.Grant, error)) Lock {
	p := recipetest.Named(t, "sqlite-row").Protocol
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		lock, err := open(n)
		return altered{lock, acquire}, err
	}
	return Lock{Name: name, Group: results.Mutants, Protocol: p}
}

type altered struct {
	sim.Lock
	acquire func(context.Context, sim.Lock) (sim.Grant, error)
}

func (a altered) Acquire(ctx context.Context) (sim.Grant, error) { return a.acquire(ctx, a.Lock) }

func smallRun(t *testing.T) options {
	return options{dir: t.TempDir(), defaultSeeds: "1", randomSeeds: "none", groups: "recipes,mutants,sound", randomCases: 2, stop: 3}
}

func recordOf(t *testing.T, o options, lock, search string) results.Record {
	t.Helper()
	record, err := results.Find(o.dir, results.Key{Lock: lock, Search: search, Seed: 1})
	require.NoError(t, err)
	require.NotNil(t, record)
	return *record
}

func TestASearchEndsWhenItHasSeenEveryBug(t *testing.T) {
	letsGoAtOnce := func(ctx context.Context, lock sim.Lock) (sim.Grant, error) {
		grant, err := lock.Acquire(ctx)
		if err != nil {
			return grant, err
		}
		return grant, lock.Release(ctx)
	}
	mutant := alteredLock(t, "mutant", letsGoAtOnce)
	mislabelled := alteredLock(t, "mislabelled", letsGoAtOnce)
	mislabelled.Causes = []string{"client-clock"}
	o := smallRun(t)
	o.run(t, []Lock{mutant, mislabelled})

	killed := recordOf(t, o, "mutant", results.Default)
	require.True(t, killed.FoundAll())
	assert.Equal(t, killed.Cases, killed.Bugs[0].Found.Case)
	assert.Positive(t, killed.Bugs[0].Found.Seconds)
	assert.False(t, killed.Capped)

	missed := recordOf(t, o, "mislabelled", results.Default)
	assert.False(t, missed.FoundAll())
	assert.Equal(t, o.stop, missed.Cases)
	require.NotEmpty(t, missed.Unlisted)
	assert.Equal(t, killed.Bugs[0].Found.Cause, missed.Unlisted[0].Cause)
}

func TestARerunRepeatsOnlyASearchWhoseCapHasRisen(t *testing.T) {
	locks := []Lock{{Name: "sound", Group: results.Sound, Protocol: recipetest.Named(t, "sqlite-row").Protocol}}
	o := smallRun(t)
	o.randomSeeds = "1"
	o.run(t, locks)
	first := recordOf(t, o, "sound", results.Default)
	assert.False(t, first.FoundAll())
	assert.Equal(t, 2, recordOf(t, o, "sound", results.Random).Cases)

	o.randomCases = 3
	o.run(t, locks)
	assert.Equal(t, first, recordOf(t, o, "sound", results.Default))
	assert.Equal(t, 3, recordOf(t, o, "sound", results.Random).Cases)
}

func TestAMutantThatKillsItsProcessIsKilled(t *testing.T) {
	fatal := alteredLock(t, "fatal", func(ctx context.Context, lock sim.Lock) (sim.Grant, error) {
		go panic("outside any call")
		return lock.Acquire(ctx)
	})
	o := smallRun(t)
	o.run(t, []Lock{fatal})
	record := recordOf(t, o, "fatal", results.Default)
	assert.Contains(t, record.Undecided, "outside any call")
	require.True(t, record.FoundAll())
	assert.Equal(t, 1, record.Bugs[0].Found.Case)
}

func TestAProcessThatEndsForAnotherReasonKillsNoMutant(t *testing.T) {
	exits := alteredLock(t, "exits", func(context.Context, sim.Lock) (sim.Grant, error) {
		os.Exit(3)
		return sim.Grant{}, nil
	})
	serveJob(t, []Lock{exits})
	_, err := job{Key: results.Key{Lock: exits.Name, Search: results.Default, Seed: 1}, Cap: 1}.inChild(t, exits)
	require.ErrorContains(t, err, "exit status 3")
}

func TestSavedFaultsAreThoseOfTheScheduleThatShowsTheCause(t *testing.T) {
	lock := Lock{
		Protocol: recipetest.Named(t, "sqlite-client-clock").Protocol,
		Saved:    []string{"../../../testdata/seeds/sqlite-client-clock-lease-skew.yaml"},
	}
	faults, err := lock.savedFaults(t.Context())
	require.NoError(t, err)
	assert.Equal(t, new(1), faults["client-clock"])
}

func TestOptionsChooseLocksAndSeeds(t *testing.T) {
	locks := []Lock{
		{Name: "a", Group: results.Recipes, Missed: map[string]string{"cause": "name"}},
		{Name: "ab", Group: results.Recipes},
		{Name: "b", Group: results.Missed},
	}
	chosen, err := options{groups: "missed", pattern: "^a"}.chosen(locks)
	require.NoError(t, err)
	assert.Equal(t, locks[:1], chosen)
	_, err = options{groups: "mist"}.chosen(locks)
	require.ErrorContains(t, err, "mist")

	seeds, err := parseSeeds("1-3,7")
	require.NoError(t, err)
	assert.Equal(t, []uint64{1, 2, 3, 7}, seeds)
	for _, wrong := range []string{"", "3-1", "1-", "x"} {
		_, err := parseSeeds(wrong)
		require.Error(t, err, wrong)
	}
}
