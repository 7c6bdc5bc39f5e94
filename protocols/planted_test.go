package protocols_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

const (
	blindDelete  = "wrong-delete:release:DEL"
	blindRenewal = "blind-renewal:renew:PEXPIRE"
)

// Both bugs break lease, and under the same faults.
var twoBugs = planted(bugs{blindDelete: true, blindRenewal: true})

func searchOf(t *testing.T, p sim.Protocol, seed uint64, cases int, accept ...string) search.Result {
	recipetest.Need(t, p.Servers...)
	return search.Run(t.Context(), search.Local{}, recipe.Lower(p), search.Config{
		Plan: search.Plan{Seed: seed}, Cases: cases, SkipPitfalls: true, Accept: accept,
	})
}

// ids returns those of a result's findings that fail, and those that are accepted.
func ids(r search.Result) (failing, accepted []string) {
	for _, f := range r.Findings {
		if f.Fails() {
			failing = append(failing, f.ID())
		} else {
			accepted = append(accepted, f.ID())
		}
	}
	return failing, accepted
}

func TestTwoBugsAreTwoFindingsAndAcceptingOneLeavesTheOther(t *testing.T) {
	const cases = 200
	both := searchOf(t, twoBugs, 1, cases)
	for _, f := range both.Findings {
		assert.True(t, f.Cause.Confirmed, terminal.Finding(f))
		assert.Regexp(t, `^plantedlock_test\.go:\d+$`, f.Cause.Place())
	}
	failing, _ := ids(both)
	assert.ElementsMatch(t, []string{blindDelete, blindRenewal}, failing)
	for known, other := range map[string]string{blindDelete: blindRenewal, blindRenewal: blindDelete} {
		result := searchOf(t, twoBugs, 1, cases, known)
		failing, accepted := ids(result)
		assert.Equal(t, []string{other}, failing)
		assert.Equal(t, []string{known}, accepted)
		assert.True(t, result.Failed())
	}
}

func TestWithBothBugsAcceptedFreshSeedsPass(t *testing.T) {
	cases := 15
	if *long {
		cases = 100
	}
	met := map[string]int{}
	for seed := uint64(201); seed <= 220; seed++ {
		result := searchOf(t, twoBugs, seed, cases, blindDelete, blindRenewal)
		require.NoError(t, result.Stopped)
		for _, f := range result.Findings {
			assert.True(t, f.Accepted, "seed %d: %s", seed, terminal.Finding(f))
			met[f.ID()]++
		}
		assert.False(t, result.Failed())
	}
	assert.Positive(t, met[blindDelete])
	assert.Positive(t, met[blindRenewal])
}

func TestASymptomStillAcceptsAndTheOutputOffersTheCause(t *testing.T) {
	p := planted(bugs{blindDelete: true})
	recipetest.Need(t, p.Servers...)
	find := func(faults string, accept ...string) search.Result {
		return search.Run(t.Context(), search.Local{}, recipe.Lower(p), search.Config{
			Plan: search.Plan{Seed: 1, Kinds: recipetest.Kinds(t, faults)}, Cases: 30, SkipPitfalls: true, Accept: accept,
		})
	}
	paused := find("pause", "lease:pause")
	require.Len(t, paused.Findings, 1)
	assert.False(t, paused.Failed())
	assert.Contains(t, terminal.Brief(paused.Findings[0]), blindDelete)
	assert.Empty(t, paused.Gone)

	either := find("pause,delay", "lease:pause")
	require.Len(t, either.Findings, 1)
	assert.True(t, either.Failed(), "the bug also shows under a fault that is not accepted")
	assert.Equal(t, blindDelete, either.Findings[0].ID())
	assert.NotEqual(t, "lease:pause", either.Findings[0].Symptom())
}

func TestAnAcceptedFindingThatHasGoneIsSaidToHave(t *testing.T) {
	p := planted(bugs{lateExpiry: true})
	recipetest.Need(t, p.Servers...)
	result := search.Run(t.Context(), search.Local{}, recipe.Lower(p), search.Config{
		Plan: search.Plan{Seed: 1, Kinds: recipetest.Kinds(t, "crash")}, Cases: 40, SkipPitfalls: true,
		Accept: []string{"no-expiry:acquire:set", blindDelete},
	})
	assert.False(t, result.Failed())
	assert.Equal(t, []string{blindDelete}, result.Gone)
	assert.Contains(t, result.Notes()[0], "the accepted finding "+blindDelete+" has gone")
}
