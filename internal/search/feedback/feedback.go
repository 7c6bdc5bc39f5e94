// Package feedback draws schedules with rapid, and favours those near a schedule that made the lock do something new.
//
// Its cases are dealt in turn to lanes. A lane learns only from its own earlier cases, and from what was known before
// the first, so the lanes can run in any order, or on different machines.
package feedback

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// lanes has many divisors, so that most counts of shards give each shard whole lanes.
const lanes = 120

// The most that a lane keeps, which keeps a search's memory flat.
const (
	maxCorpus   = 16
	maxFeatures = 1024
)

// Lanes returns the number of lanes of a search that is split in so many shards: a multiple of that.
func Lanes(shards int) int {
	shards = max(shards, 1)
	return (lanes + shards - 1) / shards * shards
}

// A Lane is what one lane has learnt. A search's progress file stores it.
type Lane struct {
	// Features has, oldest first, those that its cases have had and that were not known before.
	Features []uint32 `json:"features"`
	// Corpus has the latest schedules that had a new feature, as seed files.
	Corpus []string `json:"corpus"`
}

// A Guide is what every lane knows.
type Guide struct {
	space    schedule.Space
	features map[uint32]bool
	corpus   []schedule.Schedule
}

// New returns a Guide that knows nothing.
func New(space schedule.Space) *Guide { return &Guide{space: space, features: map[uint32]bool{}} }

// Know tells g of a run that came before any lane's.
func (g *Guide) Know(s schedule.Schedule, features []uint32) {
	known := len(g.features)
	for _, feature := range features {
		g.features[feature] = true
	}
	if len(g.features) > known {
		g.corpus = append(g.corpus, s)
	}
}

// Draw returns a lane's next schedule. Of four, one is new, one is a mutant of a
// schedule that g knows, and two are mutants of the lane's own, if it has any.
func (g *Guide) Draw(lane Lane, random uint64) schedule.Schedule {
	source, which, example := random%4, int(random>>2&0xffff), int(random>>1)
	switch {
	case source >= 2 && len(lane.Corpus) > 0:
		parent, err := seedfile.Decode(strings.NewReader(lane.Corpus[which%len(lane.Corpus)]))
		if err == nil { // or else the progress file has been edited, and the lane does without
			return g.space.Mutants(parent.Schedule).Example(example)
		}
	case source == 1 && len(g.corpus) > 0:
		return g.space.Mutants(g.corpus[which%len(g.corpus)]).Example(example)
	}
	return g.space.Generator().Example(example)
}

// Learn returns a lane as it is after a run of s.
func (g *Guide) Learn(lane Lane, s schedule.Schedule, features []uint32) Lane {
	fresh := slices.DeleteFunc(slices.Clone(features), func(f uint32) bool { return g.features[f] || slices.Contains(lane.Features, f) })
	if len(fresh) == 0 {
		return lane
	}
	return Lane{
		Features: latest(slices.Concat(lane.Features, fresh), maxFeatures),
		Corpus:   latest(slices.Concat(lane.Corpus, []string{string(seedfile.Encode(seedfile.File{Schedule: s}))}), maxCorpus),
	}
}

func latest[T any](items []T, count int) []T { return items[max(len(items)-count, 0):] }
