//go:build unix

package benchmarks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

// BenchmarkCheck times simrun check, its report included, on files of two sizes.
func BenchmarkCheck(b *testing.B) {
	s := build(b)
	for _, service := range []string{"try", "blocking"} {
		for status, kind := range []string{"valid", "broken"} {
			b.Run(fmt.Sprint(service, "/", kind), func(b *testing.B) {
				file := func(ops int) string {
					h := oracle.Service{Blocking: service == "blocking", Ops: ops, Clients: 50, Unknown: 100}.History()
					if kind == "broken" {
						h = oracle.Spoil(h)
					}
					return save(b, h)
				}
				small := file(100_000)
				large := file(1_000_000)
				for b.Loop() {
					short, _ := s.check(b, small, status)
					long, peak := s.check(b, large, status)
					b.ReportMetric(long, "s/million")
					b.ReportMetric(peak, "peak-MiB")
					b.ReportMetric(long/short, "times-a-tenth")
				}
			})
		}
	}
}

func save(b *testing.B, h history.History) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "history.jsonl"))
	require.NoError(b, err)
	defer file.Close()
	require.NoError(b, history.Encode(file, h))
	return file.Name()
}

// check returns the median time of five runs, and the most memory that one had, as Linux counts it.
func (s simrun) check(b *testing.B, file string, status int) (seconds, mebibytes float64) {
	var times []float64
	for range 5 {
		cmd := exec.Command(s.path, "check", "--out", s.out, file)
		began := time.Now()
		out, _ := cmd.CombinedOutput() // the status is checked instead
		times = append(times, time.Since(began).Seconds())
		require.Equal(b, status, cmd.ProcessState.ExitCode(), "%s", out)
		mebibytes = max(mebibytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	return median(times), mebibytes
}
