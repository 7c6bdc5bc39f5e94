package benchmarks

import (
	"slices"
	"testing"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// BenchmarkBeside plays the released commit's schedules on that commit and on this one. They take turns, so that a change
// in the machine's speed falls on both.
func BenchmarkBeside(b *testing.B) {
	const warmUp, cases, turn = 20, 200, 10
	c := buildCommands(b)
	for _, name := range families {
		b.Run(name, func(b *testing.B) {
			recipetest.Named(b, name)
			files := c.drawn(b, name, cases+warmUp)
			released, present := startPlayer(b, c.releasedPlayer, name), startPlayer(b, c.player, name)
			for _, p := range []*player{released, present} {
				p.play(b, files[cases:])
				p.spent, p.ops = 0, 0
			}
			for b.Loop() {
				for part := range slices.Chunk(files[:cases], turn) {
					released.play(b, part)
					present.play(b, part)
				}
			}
			played := float64(b.N * cases)
			b.ReportMetric(played/released.spent.Seconds(), "released-cases/s")
			b.ReportMetric(played/present.spent.Seconds(), "cases/s")
			b.ReportMetric(released.spent.Seconds()/present.spent.Seconds(), "times-released")
			b.ReportMetric(float64(present.ops)/float64(released.ops), "ops/released-op")
		})
	}
}
