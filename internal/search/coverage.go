package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/systematic"
)

// Coverage says which placements of faults a search has tried. Shard files store it.
type Coverage struct {
	systematic.Plan
	// Tried counts the placed cases by their depth, and Missed those of them in which the
	// last fault's point never came, because the lock did not do what it had done before.
	Tried  [systematic.MaxDepth + 1]int `json:"tried"`
	Missed [systematic.MaxDepth + 1]int `json:"missed"`
	// Drawn counts the cases that rapid drew.
	Drawn int `json:"drawn"`
	// Diverged says that two shards, or a search and its resumption, read different points off the same cases.
	Diverged bool `json:"diverged,omitempty"`
}

// sureToFire lists the kinds that need nothing of a point but that it comes.
var sureToFire = []schedule.Kind{schedule.Pause, schedule.Overrun, schedule.Crash, schedule.Skew, schedule.Partition}

func coverageOf(run caseRun) (c Coverage) {
	if run.placed == nil {
		c.Drawn = 1
		return c
	}
	faults := run.job.Schedule.Faults
	depth, last := run.placed.Depth, len(faults)-1
	c.Tried[depth] = 1
	if depth > 0 && slices.Contains(sureToFire, faults[last].Kind) && run.result.Statuses[last] != engine.Fired {
		c.Missed[depth] = 1
	}
	return c
}

func (c *Coverage) add(other Coverage) {
	for depth := range c.Tried {
		c.Tried[depth] += other.Tried[depth]
		c.Missed[depth] += other.Missed[depth]
	}
	c.Drawn += other.Drawn
	c.Diverged = c.Diverged || other.Diverged
	c.adopt(other.Plan)
}

// adopt takes a plan in place of c's, if it has come further.
func (c *Coverage) adopt(plan systematic.Plan) {
	extent := func(p systematic.Plan) (sum int) {
		for _, level := range p.Levels {
			sum += level.Placements
			if level.Known {
				sum++
			}
		}
		return sum
	}
	for depth := range min(len(plan.Levels), len(c.Levels)) {
		a, b := plan.Levels[depth], c.Levels[depth]
		if a.Known && b.Known && a != b {
			c.Diverged = true
		}
	}
	if extent(plan) > extent(c.Plan) {
		c.Plan = plan
	}
}

// Complete reports whether every placement of up to depth faults has been tried.
func (c Coverage) Complete(depth int) bool {
	if depth >= len(c.Levels) || c.Diverged {
		return false
	}
	for d, level := range c.Levels[:depth+1] {
		if !level.Known || c.Tried[d] < level.Placements || c.Missed[d] > 0 {
			return false
		}
	}
	return true
}

// Depth is the most faults of which every placement has been tried.
func (c Coverage) Depth() (depth int) {
	for c.Points > 0 && c.Complete(depth+1) {
		depth++
	}
	return depth
}

// fallsShort returns an error if a depth that was asked for cannot be completed, however long the search. Zero asks for none.
func (c Coverage) fallsShort(depth int) error {
	missed := slices.ContainsFunc(c.Missed[:min(depth, MaxDepth)+1], func(count int) bool { return count > 0 })
	astray := missed || c.Diverged
	if depth > 0 && astray {
		return fmt.Errorf("depth %d cannot be completed, since the lock does not do the same each time that a case is run", depth)
	}
	return nil
}

var depthNames = [...]string{"program", "single fault", "pair", "triple"}

// String is the coverage statement: "every single fault at each of 41 points, and 62% of the pairs, for 2 and 3 clients".
// It is empty if no search ran.
func (c Coverage) String() string {
	var parts []string
	switch {
	case c.Points > 0 && c.Tried[1] > 0:
		parts = append(parts, c.placed())
	case c.Tried[0] > 0:
		parts = append(parts, counted(c.Tried[0], "program")+" with no fault")
	}
	if c.Drawn > 0 && parts == nil {
		return counted(c.Drawn, "case") + " drawn at random, and no fault placed from a trace"
	}
	if c.Drawn > 0 {
		parts = append(parts, "also "+counted(c.Drawn, "case")+" drawn at random")
	}
	missed := c.Missed[1] + c.Missed[2] + c.Missed[3]
	if missed > 0 {
		parts = append(parts, "the point of "+counted(missed, "fault")+" never came, since the lock does not replay exactly")
	}
	if c.Diverged {
		parts = append(parts, "the parts of this search found different points, since the lock does not replay exactly")
	}
	return strings.Join(parts, "; ")
}

// placed says what has been tried at each depth from 1.
func (c Coverage) placed() string {
	var shares []string
	for depth := 1; depth < len(c.Levels) && c.Tried[depth] > 0; depth++ {
		name, level := depthNames[depth], c.Levels[depth]
		tried := c.Tried[depth] - c.Missed[depth]
		share := fmt.Sprintf("%d%% of the %ss", min(100*tried/level.Placements, 99), name)
		switch {
		case c.Complete(depth):
			share = "every " + name
		case depth == 1 && !level.Known:
			share = fmt.Sprintf("%d of at least %s", tried, counted(level.Placements, name))
		case depth == 1 || 100*tried < level.Placements:
			share = fmt.Sprintf("%d of %s", tried, counted(level.Placements, name))
		}
		shares = append(shares, share)
	}
	if c.Complete(1) && c.Points > 1 {
		shares[0] += " at each of " + counted(c.Points, "point")
	} else {
		shares[0] += " at " + counted(c.Points, "point")
	}
	clients := strings.Fields(strings.Trim(fmt.Sprint(c.Clients), "[]"))
	return series(shares, ", and ") + ", for " + series(clients, " and ") + " clients"
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

// series joins words with commas, and the last with its own conjunction.
func series(words []string, and string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + and + words[last]
}
