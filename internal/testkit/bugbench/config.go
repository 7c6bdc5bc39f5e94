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
