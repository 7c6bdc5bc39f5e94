package benchmarks

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

// BenchmarkAdapter is BenchmarkFamily for the adapters in examples, each of which needs its folder's setup.sh to
// have been run. It runs every case twice, and the first pass, which starts the processes, is not timed.
func BenchmarkAdapter(b *testing.B) {
	servers := map[string]sim.Server{
		"etcd": etcd.Server(), "postgres": postgres.Server(), "zookeeper": zookeeper.Server(),
		"redis": redis.Server(), "redis/sentinel": redis.Sentinel(), "redis/cluster": redis.Cluster(),
	}
	lists, err := filepath.Glob("../../../examples/*/adapters.txt")
	require.NoError(b, err)
	for _, list := range lists {
		text, err := os.ReadFile(list)
		require.NoError(b, err)
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			b.Run(words[0], func(b *testing.B) {
				b.Chdir(filepath.Dir(list))
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
				p := bridge.Lower(sim.Exec(strings.Join(words[2:], " "), servers[words[1]]))
				defer p.Program.Stop()
				measureAdapter(b, p)
			})
		}
	}
}

func measureAdapter(b *testing.B, p search.Protocol) {
	const cases = 40
	schedules := search.Schedules(p, search.Plan{Seed: 1})
	play := func(i int) search.Case {
		c, err := search.Local{}.Run(b.Context(), p, search.Job{Schedule: schedules(i + 1)})
		require.NoError(b, err)
		return c
	}
	var first [cases]search.Case
	for i := range first {
		first[i] = play(i)
	}
	var active time.Duration
	var n, messages, identical, replaced float64
	for b.Loop() {
		for i := range first {
			c := play(i)
			n, active, messages = n+1, active+c.Active, messages+float64(c.Messages)
			if c.Digest == first[i].Digest {
				identical++
			}
			if strings.Contains(strings.Join(c.Warnings, " "), "was replaced") {
				replaced++
				b.Log(c.Warnings)
			}
		}
	}
	b.ReportMetric(active.Seconds()/b.Elapsed().Seconds(), "simulated-s/s")
	b.ReportMetric(n/b.Elapsed().Seconds(), "cases/s")
	b.ReportMetric(messages/n, "messages/case")
	b.ReportMetric(100*identical/n, "%-identical")
	b.ReportMetric(100*replaced/n, "%-replacing")
}
