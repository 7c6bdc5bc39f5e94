package benchmarks

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// BenchmarkFlaw times the default search of each flawed recipe, with warm servers, until its first broken promise has been shrunk,
// given its cause and told. It reports the median of five seeds, on one of simrun's workers and on one for each core, in turn.
func BenchmarkFlaw(b *testing.B) {
	const seeds = 5
	s := build(b)
	for _, r := range recipe.All() {
		if r.Class != recipe.Flawed {
			continue
		}
		b.Run(r.Name, func(b *testing.B) {
			p := recipe.Lower(recipetest.Named(b, r.Name).Protocol)
			runners := map[string]search.Runner{"s/one-worker": s.warmWorkers(b, p, 1), "s": s.warmWorkers(b, p, runtime.NumCPU())}
			figures := map[string][]float64{}
			for b.Loop() {
				for seed := range uint64(seeds) {
					for unit, runner := range runners {
						cfg, began := search.Config{Plan: search.Plan{Seed: 1 + seed}, First: true}, time.Now()
						cfg.SetLength(0, 0)
						result := search.Run(b.Context(), runner, p, cfg)
						require.True(b, result.Failed(), "seed %d: %v", cfg.Seed, result.Undecided)
						require.Contains(b, r.Causes, result.Findings[0].ID(), terminal.Finding(result.Findings[0]))
						figures[unit] = append(figures[unit], time.Since(began).Seconds())
						figures["cases"] = append(figures["cases"], float64(result.Tally.Cases))
					}
				}
			}
			for unit, values := range figures {
				b.ReportMetric(median(values), unit)
			}
		})
	}
}

// warmWorkers returns some of simrun's workers, which have run about twenty cases of p each.
func (s simrun) warmWorkers(b *testing.B, p search.Protocol, count int) *pool.Pool {
	workers := pool.New(count, s.path, cli.WorkerCommand)
	b.Cleanup(workers.Close)
	warmUp := search.Config{Plan: search.Plan{Random: true}, Cases: 20 * count, NoShrinking: true, SkipPitfalls: true}
	require.NoError(b, search.Run(b.Context(), workers, p, warmUp).Stopped)
	return workers
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
