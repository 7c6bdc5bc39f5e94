package search

import (
	"time"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/feedback"
)

// A Config is one search.
type Config struct {
	Plan
	// Cases and Time each end the search, unless they are zero. Cases counts
	// those of every shard, and both count those of a search that is resumed.
	Cases int
	Time  time.Duration
	// Finish is a depth to complete however many cases that takes, or zero.
	Finish int
	// BrokenMessages, unless it is zero, ends a search that has failed once its broken cases have had so many messages.
	// It might go on to find a second bug, but a lock that is stuck is polled until the end of every case.
	BrokenMessages int
	Shard          Shard
	// UntilFired adds cases after the last, until each kind of fault has fired.
	// It is not for a shard, whose cases must not depend on one another.
	UntilFired bool
	// Named has the kinds that must reach the lock for the search to pass.
	Named []schedule.Kind
	// First ends the search at the first finding that fails. Pitfalls are then
	// examined only if the search ends with no such finding.
	First bool
	// SkipPitfalls leaves pitfalls and damage as verdicts, with no finding.
	SkipPitfalls bool
	// NoShrinking leaves every violation in the tally, with no triage and no finding.
	NoShrinking bool
	// Accept has the ids of the known findings.
	Accept []string
	// Only, if not nil, is the schedule of every case.
	Only *schedule.Schedule
	// Resume is the state to go on from, and is updated in place.
	Resume *State

	// OnCase is called after each case, and OnFinding as each finding is made or
	// replaced by a smaller one. An error from either ends the search.
	OnCase    func(*State) error
	OnFinding func(*Finding) error
	// OnDraft is called with each new broken promise before it is shrunk, so that
	// it can be saved in case the process dies before OnFinding is called.
	OnDraft func(*Finding)
}

// DefaultCases is the length of a search that is given none. It finishes depth 1 even if that takes more.
const DefaultCases = 3000

// SetLength gives c its length: the given cases and time or, if both are zero,
// what it takes to complete the plan's Depth, or else the default.
func (c *Config) SetLength(cases int, limit time.Duration) {
	c.Cases, c.Time, c.Finish, c.BrokenMessages = cases, limit, 0, 0
	switch {
	case cases > 0 || limit > 0:
	case c.Depth > 0:
		c.Finish = c.Depth
	default:
		c.Cases, c.Finish, c.BrokenMessages = DefaultCases, 1, 500_000
	}
}

// Expected is how many cases the shard will have run by the end of the search, as far as the state shows. It grows as each depth
// that the search must finish is planned. It is zero for a search that only its time ends.
func (c Config) Expected(state *State) int {
	placements := 0
	for depth, level := range state.Tally.Coverage.Levels {
		if c.Finish > 0 && depth <= c.Finish {
			placements += level.Placements
		}
	}
	return c.Shard.Share(max(c.Cases, placements))
}

// A Shard is one of Of machines, from 1. It runs every Of-th case. The zero
// Shard runs them all.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// caseNumber is the number of the case that the shard runs when it has run done cases.
func (s Shard) caseNumber(done int) int { return done*max(s.Of, 1) + max(s.Index, 1) }

// has reports whether a case is the shard's.
func (s Shard) has(number int) bool { return (number-1)%max(s.Of, 1)+1 == max(s.Index, 1) }

// Share is how many of the first total cases are the shard's.
func (s Shard) Share(total int) int { return (total - max(s.Index, 1) + max(s.Of, 1)) / max(s.Of, 1) }

// A State is all that a search has learnt so far. Shard files store it, so its
// JSON keys must not change.
type State struct {
	Tally   Tally             `json:"tally"`
	Triages map[string]Triage `json:"studies"`
	Elapsed time.Duration     `json:"elapsed"`
	// Server names the servers that ran, and Empty is why the first case did no work, if it did none.
	Server string `json:"server"`
	Empty  string `json:"empty,omitempty"`
	// Ended says that the search has run all the cases that its length asks for.
	Ended bool `json:"ended,omitempty"`
	// Lanes has what the cases past the bound have learnt.
	Lanes map[int]feedback.Lane `json:"lanes,omitempty"`
}
