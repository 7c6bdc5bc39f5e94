package benchmarks

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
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
	Coverage struct{ Depth, Points int }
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

// BenchmarkDepth times the whole process of a search to each depth, with a worker for each core.
func BenchmarkDepth(b *testing.B) {
	s := build(b)
	for _, depth := range []int{1, 2} {
		for _, name := range []string{"redis-nx", "etcd-cas"} {
			b.Run(fmt.Sprint(depth, "/", name), func(b *testing.B) {
				recipetest.Named(b, name)
				for b.Loop() {
					searched := s.run(b, 0, name, "--seed=1", fmt.Sprint("--depth=", depth))
					require.Equal(b, depth, searched.Coverage.Depth)
					b.ReportMetric(float64(searched.Coverage.Points), "points")
					b.ReportMetric(float64(searched.Cases), "cases")
				}
			})
		}
	}
}
