package bugbench

import "github.com/locksim/locksim/internal/search"

// defaultSearch is the search that sim.Check makes when it is given no option.
func defaultSearch(plan search.Plan) search.Config {
	cfg := search.Config{Plan: plan}
	cfg.SetLength(0, 0)
	return cfg
}

// randomSearch is plain random search, for so many cases.
func randomSearch(plan search.Plan, cases int) search.Config {
	plan.Random = true
	return search.Config{Plan: plan, Cases: cases}
}

// defaultPlan has the faults that sim.Check gives p when it is given no option.
func defaultPlan(p search.Protocol, seed uint64) search.Plan {
	return search.Plan{Seed: seed, Kinds: search.DefaultAndPromisedKinds(p, search.Plan{})}
}
