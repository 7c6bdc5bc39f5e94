package benchmarks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/text"
)

// A simrun is the built command, and the folder for its files.
type simrun struct{ path, out string }

func build(b *testing.B) simrun {
	s := simrun{filepath.Join(b.TempDir(), "simrun"), b.TempDir()}
	out, err := exec.Command("go", "build", "-o", s.path, "github.com/locksim/locksim/cmd/simrun").CombinedOutput()
	require.NoError(b, err, "%s", out)
	return s
}

type result struct {
	Cases    int
	Digest   string
	Findings []struct{ Faults []string }
	took     time.Duration
}

// run times the whole process, so the servers' start is included.
func (s simrun) run(b *testing.B, status int, args ...string) result {
	cmd := exec.Command(s.path, append([]string{"run", "--json", "--out", s.out}, args...)...)
	began := time.Now()
	out, _ := cmd.Output() // the status is checked instead
	took := time.Since(began)
	require.Equal(b, status, cmd.ProcessState.ExitCode(), "%v: %s", args, out)
	var doc struct{ Results []result }
	require.NoError(b, json.Unmarshal(out, &doc))
	doc.Results[0].took = took
	return doc.Results[0]
}

func BenchmarkWorkers(b *testing.B) {
	s := build(b)
	for b.Loop() {
		one := s.run(b, 0, "etcd-cas", "--seed=1", "--cases=600", "--workers=1")
		two := s.run(b, 0, "etcd-cas", "--seed=1", "--cases=600", "--workers=2")
		require.Equal(b, one.Digest, two.Digest)
		b.ReportMetric(one.took.Seconds()/two.took.Seconds(), "two-over-one")
	}
}

// BenchmarkFlaw finds and shrinks each flaw, under the faults that show it, from 20 seeds.
func BenchmarkFlaw(b *testing.B) {
	const seeds = 20
	s := build(b)
	for _, r := range recipe.All() {
		if r.Class != recipe.Flawed {
			continue
		}
		b.Run(r.Name, func(b *testing.B) {
			recipetest.Need(b, r.Servers...)
			under := cmp.Or(text.Join(r.Under, ","), "none")
			var seconds, cases, faults []float64
			for b.Loop() {
				for seed := 1; seed <= seeds; seed++ {
					found := s.run(b, 1, r.Name, "--first", "--cases=500", fmt.Sprint("--seed=", seed), "--faults="+under)
					seconds = append(seconds, found.took.Seconds())
					cases = append(cases, float64(found.Cases))
					faults = append(faults, float64(len(found.Findings[0].Faults)))
				}
			}
			b.ReportMetric(median(seconds), "median-s")
			b.ReportMetric(median(cases), "median-cases")
			b.ReportMetric(slices.Max(cases), "most-cases")
			b.ReportMetric(slices.Max(faults), "most-faults")
		})
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
