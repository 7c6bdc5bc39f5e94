package benchmarks

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/sim"
)

// BenchmarkBeside plays the released commit's schedules on that commit and on this one, and measures the servers' limit
// on those with no fault of a server's. The three take turns, so that a change in the machine's speed falls on all.
func BenchmarkBeside(b *testing.B) {
	const warmUp, cases, turn = 40, 200, 10
	c := buildCommands(b)
	for _, name := range families {
		b.Run(name, func(b *testing.B) {
			p, files := asWorker(b, name), c.drawn(b, name, cases+warmUp)
			released, present := startPlayer(b, c.releasedPlayer, name), startPlayer(b, c.player, name)
			released.play(b, files[cases:])
			present.play(b, files[cases:])
			var all, limited struct{ released, present, limit work }
			for b.Loop() {
				for part := range slices.Chunk(files[:cases], turn) {
					before, now := released.play(b, part), present.play(b, part)
					for i, file := range part {
						all.released.add(before[i])
						all.present.add(now[i])
						s, err := sim.ReadSchedule(file)
						require.NoError(b, err)
						if !slices.ContainsFunc(s.Faults, strikesServer) {
							s.Runtime = schedule.Stock
							limited.released.add(before[i])
							limited.present.add(now[i])
							limited.limit.add(work{cases: 1, took: limitOf(b, p.Protocol, s)})
						}
					}
				}
			}
			b.ReportMetric(all.released.rate(), "released-cases/s")
			b.ReportMetric(all.present.rate(), "cases/s")
			b.ReportMetric(all.present.rate()/all.released.rate(), "times-released")
			b.ReportMetric(float64(all.present.ops)/float64(all.released.ops), "ops/released-op")
			b.ReportMetric(float64(limited.limit.cases), "cases-in-limit")
			b.ReportMetric(limited.limit.rate()/limited.released.rate(), "released/limit")
			b.ReportMetric(limited.limit.rate()/limited.present.rate(), "present/limit")
		})
	}
}

func strikesServer(f schedule.Fault) bool { return !slices.Contains(schedule.ClientKinds(), f.Kind) }

// work is some cases, the operations in their histories, and the time that they took.
type work struct {
	cases, ops int
	took       time.Duration
}

func (w *work) add(other work) {
	*w = work{w.cases + other.cases, w.ops + other.ops, w.took + other.took}
}
func (w *work) rate() float64 { return float64(w.cases) / w.took.Seconds() }
