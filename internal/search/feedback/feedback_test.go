package feedback

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
)

var space = schedule.Space{Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1}

// marked is a schedule that no draw gives, and whose mutants keep its mark.
func marked(rounds int) schedule.Schedule { return schedule.Schedule{Rounds: rounds} }

func TestALaneFavoursWhatWasNewToIt(t *testing.T) {
	g := New(space)
	g.Know(marked(101), []uint32{1, 2})
	g.Know(marked(102), []uint32{2})
	lane := g.Learn(Lane{}, marked(103), []uint32{1, 3})
	lane = g.Learn(lane, marked(104), []uint32{2, 3})
	draws := map[int]int{}
	for random := range uint64(400) {
		draws[max(g.Draw(lane, random).Rounds, 100)]++
	}
	assert.Equal(t, map[int]int{100: 100, 101: 100, 103: 200}, draws)
}

func TestALanesMemoryIsBounded(t *testing.T) {
	g, lane := New(space), Lane{}
	for i := range uint32(50) {
		features := make([]uint32, 100)
		for j := range features {
			features[j] = 100*i + uint32(j)
		}
		lane = g.Learn(lane, marked(int(i)+1), features)
	}
	require.Len(t, lane.Corpus, maxCorpus)
	assert.Contains(t, lane.Corpus[maxCorpus-1], "rounds: 50")
	assert.Len(t, lane.Features, maxFeatures)
}

func TestEachShardHasWholeLanes(t *testing.T) {
	for shards := 1; shards <= 300; shards++ {
		require.Zero(t, Lanes(shards)%shards)
		require.Equal(t, lanes%shards == 0, Lanes(shards) == Lanes(0), shards)
	}
}
