package bugbench

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/testkit/bugbench/results"
)

// options choose the searches of a run.
type options struct {
	dir                       string
	defaultSeeds, randomSeeds string
	groups, pattern           string
	randomCases, stop         int
}

var flags options

func init() {
	flag.StringVar(&flags.dir, "bugs.out", "", "run the bug benchmark, and keep its results in this folder")
	flag.StringVar(&flags.defaultSeeds, "bugs.seeds", "1-10", "the seeds of the default search, such as 1-3,7, or none")
	flag.StringVar(&flags.randomSeeds, "bugs.random-seeds", "1-10", "the seeds of plain random search")
	flag.StringVar(&flags.groups, "bugs.groups", strings.Join(results.Groups(), ","), "the groups of locks to search")
	flag.StringVar(&flags.pattern, "bugs.locks", "", "search only the locks whose names match this regular expression")
	flag.IntVar(&flags.randomCases, "bugs.cap", 3000, "the most cases of a random search")
	flag.IntVar(&flags.stop, "bugs.stop", 0, "stop every search after this many cases, to try the benchmark out")
}

// chosen returns those of locks that the options ask for.
func (o options) chosen(locks []Lock) ([]Lock, error) {
	pattern, err := regexp.Compile(o.pattern)
	if err != nil {
		return nil, err
	}
	groups := strings.Split(o.groups, ",")
	for _, group := range groups {
		if !slices.Contains(results.Groups(), group) {
			return nil, fmt.Errorf("%q is not among the groups %v", group, results.Groups())
		}
	}
	return slices.DeleteFunc(slices.Clone(locks), func(l Lock) bool {
		return !pattern.MatchString(l.Name) || !slices.ContainsFunc(groups, l.in)
	}), nil
}

// jobs returns the searches of one lock.
func (o options) jobs(lock string) ([]job, error) {
	if o.randomCases < 1 || o.stop < 0 {
		return nil, fmt.Errorf("the cap, %d, must be positive, and the stop, %d, must not be negative", o.randomCases, o.stop)
	}
	randomCap := o.randomCases
	if o.stop > 0 {
		randomCap = min(randomCap, o.stop)
	}
	var jobs []job
	for _, search := range []struct {
		name, seeds string
		cap         int
	}{{results.Default, o.defaultSeeds, o.stop}, {results.Random, o.randomSeeds, randomCap}} {
		seeds, err := parseSeeds(search.seeds)
		if err != nil {
			return nil, err
		}
		for _, seed := range seeds {
			jobs = append(jobs, job{Key: results.Key{Lock: lock, Search: search.name, Seed: seed}, Cap: search.cap})
		}
	}
	return jobs, nil
}

// parseSeeds reads a list of seeds and ranges, such as "1-3,7", or "none".
func parseSeeds(list string) ([]uint64, error) {
	if list == "none" {
		return nil, nil
	}
	var seeds []uint64
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 32)
		last, lastErr := strconv.ParseUint(to, 10, 32)
		if firstErr != nil || lastErr != nil || last < first {
			return nil, fmt.Errorf("%q is not a seed, nor a range of seeds", part)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	return seeds, nil
}
