package benchmarks

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkDefaultCheck times a sim.Check of the default length, as go test reports it, with one process and with two.
func BenchmarkDefaultCheck(b *testing.B) {
	passed := regexp.MustCompile(`--- PASS: TestLock/[\w-]+ \(([\d.]+)s\)`)
	seconds := func(b *testing.B, name, processes string) float64 {
		out, err := exec.Command("go", "test", "./testdata/user", "-count=1", "-v", "-run=TestLock/"+name, "-processes="+processes).CombinedOutput()
		require.NoError(b, err, "%s", out)
		require.Regexp(b, passed, string(out))
		took, err := strconv.ParseFloat(string(passed.FindSubmatch(out)[1]), 64)
		require.NoError(b, err)
		return took
	}
	for _, name := range []string{"redis-nx", "etcd-cas"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				one, two := seconds(b, name, "1"), seconds(b, name, "2")
				b.ReportMetric(one, "s-with-one")
				b.ReportMetric(two, "s-with-two")
				b.ReportMetric(one/two, "two-over-one")
			}
		})
	}
}
