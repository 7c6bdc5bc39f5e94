package benchmarks

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols"
)

var families = []string{"etcd-cas", "zk-queue", "redis-nx", "sqlite-row", "postgres-row", "mysql-row", "redlock"}

// asWorker gives this process the settings of one of simrun's workers, and
// returns the protocol with its server started and warm.
func asWorker(b *testing.B, name string) search.Protocol {
	threads := runtime.GOMAXPROCS(1)
	gc := debug.SetGCPercent(400)
	b.Cleanup(func() {
		runtime.GOMAXPROCS(threads)
		debug.SetGCPercent(gc)
	})
	p := recipe.Lower(recipetest.Named(b, name).Protocol)
	schedules := search.Schedules(p, search.Plan{Random: true})
	for number := range 20 {
		_, err := search.Local{}.Run(b.Context(), p, search.Job{Schedule: schedules(1 + number)})
		require.NoError(b, err)
	}
	return p
}

func run(b *testing.B, p search.Protocol, seed uint64, cases int) search.Result {
	cfg := search.Config{Plan: search.Plan{Seed: seed, Random: true}, Cases: cases, UntilFired: true, SkipPitfalls: true}
	result := search.Run(b.Context(), search.Local{}, p, cfg)
	require.NoError(b, result.Undecided)
	require.False(b, result.Failed())
	return result
}

// BenchmarkFamily runs random schedules, generation and checking included.
// Simulated time counts only up to the workers' last call.
func BenchmarkFamily(b *testing.B) {
	const cases = 200
	for _, name := range families {
		b.Run(name, func(b *testing.B) {
			p := asWorker(b, name)
			var cpu bytes.Buffer
			profiling := pprof.StartCPUProfile(&cpu) == nil // -cpuprofile has it otherwise
			var t search.Tally
			for b.Loop() {
				t.Add(run(b, p, 1, cases).Tally)
			}
			elapsed := b.Elapsed().Seconds()
			n := float64(t.Cases)
			b.ReportMetric(n/elapsed, "cases/s")
			b.ReportMetric(t.Active.Seconds()/elapsed, "simulated-s/s")
			b.ReportMetric(float64(t.Contended)/n, "contended-grants/case")
			b.ReportMetric(float64(t.Messages)/n, "messages/case")
			if profiling {
				pprof.StopCPUProfile()
				own, goRuntime := cpuShares(b, &cpu)
				b.ReportMetric(100*own.Seconds()/elapsed, "%-in-locksim")
				b.ReportMetric(100*goRuntime.Seconds()/elapsed, "%-in-go-runtime")
			}
		})
	}
}

// BenchmarkPatch runs the same schedules on the patched runtime and on the stock one.
func BenchmarkPatch(b *testing.B) {
	const cases = 100
	for _, name := range families {
		b.Run(name, func(b *testing.B) {
			p := asWorker(b, name)
			schedules := search.Schedules(p, search.Plan{Seed: 1})
			spent := map[schedule.Runtime]time.Duration{}
			for b.Loop() {
				for i := range 2 * cases {
					s, began := schedules(1+i/2), time.Now()
					s.Runtime = []schedule.Runtime{schedule.Stock, schedule.Patched}[i%2]
					_, err := search.Local{}.Run(b.Context(), p, search.Job{Schedule: s})
					require.NoError(b, err)
					spent[s.Runtime] += time.Since(began)
				}
			}
			b.ReportMetric(spent[schedule.Patched].Seconds()/spent[schedule.Stock].Seconds(), "patched/stock")
		})
	}
}

// cpuShares returns the processor time that a profile spent in locksim, with porcupine
// and rapid, and in Go's runtime. A sample that has only frames of the standard
// library, such as the scheduler's and the collector's, is the runtime's.
func cpuShares(b *testing.B, cpu *bytes.Buffer) (own, goRuntime time.Duration) {
	parsed, err := profile.Parse(cpu)
	require.NoError(b, err)
	for _, sample := range parsed.Sample {
		owner := ownerOf(sample)
		spent := time.Duration(sample.Value[1])
		switch {
		case owner == "":
			goRuntime += spent
		case strings.Contains(owner, "/locksim/") || strings.Contains(owner, "porcupine") || strings.Contains(owner, "rapid"):
			own += spent
		}
	}
	return own, goRuntime
}

// ownerOf returns the innermost function of a sample that is not the standard library's, or "".
func ownerOf(sample *profile.Sample) string {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			domain, _, nested := strings.Cut(line.Function.Name, "/")
			if nested && strings.Contains(domain, ".") {
				return line.Function.Name
			}
		}
	}
	return ""
}

// BenchmarkAgainstWall runs the same default schedule on both clocks.
func BenchmarkAgainstWall(b *testing.B) {
	for _, name := range families {
		b.Run(name, func(b *testing.B) {
			p := asWorker(b, name)
			s := search.Schedules(p, search.Plan{Seed: 1})(2)
			timed := func(wall bool, runs int) (time.Duration, search.Case) {
				began := time.Now()
				var c search.Case
				for range runs {
					var err error
					c, err = search.Local{}.Run(b.Context(), p, search.Job{Schedule: s, Options: engine.Options{Wall: wall}})
					require.NoError(b, err)
				}
				return time.Since(began) / time.Duration(runs), c
			}
			for b.Loop() {
				simulated, c := timed(false, 20)
				_, onWall := timed(true, 1)
				b.ReportMetric(onWall.Active.Seconds()/simulated.Seconds(), "times-faster")
				b.ReportMetric(onWall.Active.Seconds()/c.Active.Seconds(), "wall-s/simulated-s")
			}
		})
	}
}
