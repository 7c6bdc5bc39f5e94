package benchmarks

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
)

// BenchmarkDeployment is BenchmarkFamily for redis-nx on each kind of deployment, whose random cases have failovers if it is a topology.
// It runs every case twice, the second time with its servers' state read, which is not timed and must not change the history.
func BenchmarkDeployment(b *testing.B) {
	const cases = 20
	for name, d := range map[string]driver.Deployment{
		"settings": {Config: "timeout 300"}, "sentinel": {Topology: "sentinel"}, "cluster": {Topology: "cluster"},
	} {
		b.Run(name, func(b *testing.B) {
			p := asWorker(b, "redis-nx")
			var err error
			p.Protocol, err = p.Deploy(d.Topology, []string{d.Config})
			require.NoError(b, err)
			schedules := search.Schedules(p, search.Plan{Seed: 1})
			var played []search.Case
			for b.Loop() {
				played = nil
				for i := range cases {
					c, err := search.Local{}.Run(b.Context(), p, search.Job{Schedule: schedules(i + 1)})
					require.NoError(b, err)
					played = append(played, c)
				}
			}
			var active, identical float64
			for i, c := range played {
				again, err := search.Local{}.Run(b.Context(), p, search.Inspecting(schedules(i+1), false))
				require.NoError(b, err)
				active += c.Active.Seconds()
				if again.Digest == c.Digest {
					identical++
				}
			}
			each := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(active/each, "simulated-s/s")
			b.ReportMetric(cases/each, "cases/s")
			b.ReportMetric(100*identical/cases, "%-identical")
		})
	}
}
