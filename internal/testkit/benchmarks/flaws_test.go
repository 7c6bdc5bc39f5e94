package benchmarks

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
)

// BenchmarkFlaw times the default search of each flawed recipe, on one worker with a warm server, until its first
// broken promise has been shrunk, given its cause and told. It reports the median of five seeds.
func BenchmarkFlaw(b *testing.B) {
	const seeds = 5
	for _, r := range recipe.All() {
		if r.Class != recipe.Flawed {
			continue
		}
		b.Run(r.Name, func(b *testing.B) {
			p := asWorker(b, r.Name)
			var seconds, cases []float64
			for b.Loop() {
				for seed := range uint64(seeds) {
					cfg, began := search.Config{Plan: search.Plan{Seed: 1 + seed}, First: true}, time.Now()
					cfg.SetLength(0, 0)
					result := search.Run(b.Context(), search.Local{}, p, cfg)
					require.True(b, result.Failed(), "seed %d: %v", cfg.Seed, result.Undecided)
					require.Contains(b, r.Causes, result.Findings[0].ID(), terminal.Finding(result.Findings[0]))
					seconds, cases = append(seconds, time.Since(began).Seconds()), append(cases, float64(result.Tally.Cases))
				}
			}
			b.ReportMetric(median(seconds), "s")
			b.ReportMetric(median(cases), "cases")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
