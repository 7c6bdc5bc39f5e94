package benchmarks

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
)

// BenchmarkSound shares 100,000 cases among the sound recipes, under the faults that go test would try, and fails if one
// breaks a promise. It reports how much more is held after a recipe's last case than after half of them.
func BenchmarkSound(b *testing.B) {
	sound := slices.DeleteFunc(recipe.All(), func(r recipe.Recipe) bool { return r.Class != recipe.Sound })
	cases := 100_000/len(sound) + 1
	for _, r := range sound {
		b.Run(r.Name, func(b *testing.B) {
			p := asWorker(b, r.Name)
			plan := search.Plan{Seed: 1, AlsoPromised: true}
			held := map[int]map[string]float64{}
			cfg := search.Config{Plan: plan, Cases: cases, SkipPitfalls: true, OnCase: func(s *search.State) error {
				if s.Tally.Cases == cases/2 || s.Tally.Cases == cases {
					held[s.Tally.Cases] = usage(b)
				}
				return nil
			}}
			for b.Loop() {
				result := search.Run(b.Context(), search.Local{}, p, cfg)
				require.NoError(b, result.Undecided)
				for _, f := range result.Findings {
					b.Error(terminal.Finding(f))
				}
				require.False(b, result.Failed())
				b.ReportMetric(float64(result.Tally.Cases), "cases")
			}
			for resource, after := range held[cases] {
				b.ReportMetric(after-held[cases/2][resource], "more-"+resource)
			}
		})
	}
}

// usage returns what this process and its servers hold.
func usage(b *testing.B) map[string]float64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/dev/fd")
	require.NoError(b, err)
	return map[string]float64{
		"heap-MiB":     float64(memory.HeapAlloc) / (1 << 20),
		"resident-MiB": residentMiB(b, "--pid"),
		"servers-MiB":  residentMiB(b, "--ppid"),
		"goroutines":   float64(runtime.NumGoroutine()),
		"descriptors":  float64(len(descriptors)),
	}
}

// residentMiB adds up the memory of the processes that a flag of ps picks by our id.
func residentMiB(b *testing.B, flag string) (sum float64) {
	out, err := exec.Command("ps", "-o", "rss=", flag, fmt.Sprint(os.Getpid())).Output()
	require.NoError(b, err)
	for field := range strings.FieldsSeq(string(out)) {
		kibibytes, err := strconv.ParseFloat(field, 64)
		require.NoError(b, err)
		sum += kibibytes / 1024
	}
	return sum
}
