package benchmarks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// BenchmarkPorcupine runs the main job's cases, and checks each twice: as the
// search does, and with no budget for porcupine, which leaves it to the sweeps.
func BenchmarkPorcupine(b *testing.B) {
	var running, both, sweeps time.Duration
	var decided checker.DecidedBy
	for b.Loop() {
		for _, name := range cli.DemoProtocols() {
			p := recipe.Lower(recipetest.Named(b, name).Protocol)
			schedules := search.Schedules(p, cli.DemoPlan(1))
			for number := 1; number <= cli.DemoCases; number++ {
				began := time.Now()
				outcome, err := engine.Run(b.Context(), p.Protocol, schedules(number), engine.Options{})
				require.NoError(b, err)
				running += time.Since(began)

				check := func(steps int64, total *time.Duration) checker.Result {
					began := time.Now()
					result, err := checker.Check(b.Context(), outcome.History, checker.Options{VerdictsOnly: true, MaxSteps: steps})
					*total += time.Since(began)
					require.NoError(b, err)
					return result
				}
				check(1, &sweeps)
				by := check(0, &both).DecidedBy
				decided.Porcupine += by.Porcupine
				decided.Sweep += by.Sweep
			}
		}
	}
	b.ReportMetric(100*float64(decided.Porcupine)/float64(decided.Porcupine+decided.Sweep), "%-by-porcupine")
	b.ReportMetric((running+both).Seconds()/(running+sweeps).Seconds(), "time-over-sweeps-alone")
}
