package results

import (
	"cmp"
	"fmt"
	"slices"
)

// A row is one bug of one lock, over all its searches.
type row struct {
	lock, group, mutant string
	bug                 Bug
	// seenFaults is the fewest faults of a first case that showed it, or nil.
	seenFaults *int
	searches   map[string]sample
}

// A sample has one search's cost of one bug, for each seed. A miss costs all the cases that the search was given.
type sample struct {
	cases, seconds []float64
	found          int
}

// rowsOf returns a row for each bug, in order of lock.
func rowsOf(records []Record) []*row {
	var rows []*row
	for _, record := range records {
		for _, bug := range record.Bugs {
			i := slices.IndexFunc(rows, func(r *row) bool { return r.lock == record.Lock && r.bug.ID == bug.ID })
			if i < 0 {
				i = len(rows)
				rows = append(rows, &row{lock: record.Lock, group: record.Group, mutant: record.Mutant, bug: bug, searches: map[string]sample{}})
			}
			rows[i].add(record, bug.Found)
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(a.lock, b.lock) })
	return rows
}

func (r *row) add(record Record, found *Sighting) {
	s := r.searches[record.Search]
	cases, seconds := max(record.Cases, record.Planned), record.Seconds
	if found != nil {
		cases, seconds = found.Case, found.Seconds
		s.found++
		r.seenFaults = fewer(r.seenFaults, found.Faults)
	}
	s.cases, s.seconds = append(s.cases, float64(cases)), append(s.seconds, seconds)
	r.searches[record.Search] = s
}

// fewer returns the lower of two counts, where nil is unknown.
func fewer(a, b *int) *int {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(min(*a, *b))
}

func (r *row) in(group string) bool {
	alsoMissed := group == Missed && r.bug.Missed != ""
	return r.group == group || alsoMissed
}

func (r *row) everFound() bool { return r.searches[Default].found+r.searches[Random].found > 0 }

// isBug reports whether there is known to be something to find. For a mutant, some search must have killed it.
func (r *row) isBug() bool {
	if r.group == Mutants {
		return r.everFound()
	}
	return r.group != Sound
}

// manyFaults is the count of a case's faults that stands for any more too.
const manyFaults = 3

// faults is an upper bound on the faults that the bug needs, or nil.
func (r *row) faults() *int { return cmp.Or(r.bug.SavedFaults, r.seenFaults) }

func (r *row) faultsText() string {
	switch {
	case r.bug.SavedFaults != nil:
		return fmt.Sprint(*r.bug.SavedFaults)
	case r.seenFaults == nil:
		return "?"
	case *r.seenFaults >= manyFaults:
		return fmt.Sprintf("(%d+)", *r.seenFaults)
	}
	return fmt.Sprintf("(%d)", *r.seenFaults)
}

func (r *row) name() string {
	name := "`" + r.lock + "`"
	if r.bug.ID != AnyBreak {
		name += " `" + r.bug.ID + "`"
	}
	if r.bug.Missed != "" {
		name += " (" + r.bug.Missed + ")"
	}
	return name
}

func (s sample) misses() int { return len(s.cases) - s.found }

// cells returns found, median cases and median seconds.
func (s sample) cells() []string {
	if len(s.cases) == 0 {
		return []string{"", "", ""}
	}
	return []string{
		fmt.Sprintf("%d/%d", s.found, len(s.cases)),
		fmt.Sprintf("%g%s", median(s.cases), mark(s.misses())),
		fmt.Sprintf("%.1f%s", median(s.seconds), mark(s.misses())),
	}
}

// mark follows a figure that counts a miss.
func mark(misses int) string {
	if misses > 0 {
		return "†"
	}
	return ""
}

// A total sums one search over several bugs. Each bug adds its mean over the seeds,
// so that two searches can be compared although one had more seeds.
type total struct {
	cases, seconds         float64
	found, tried           int
	alwaysFound, bugsTried int
}

func totalOf(rows []*row, search string) total {
	var t total
	for _, r := range rows {
		s := r.searches[search]
		if len(s.cases) == 0 {
			continue
		}
		t.cases += mean(s.cases)
		t.seconds += mean(s.seconds)
		t.found += s.found
		t.tried += len(s.cases)
		t.bugsTried++
		if s.misses() == 0 {
			t.alwaysFound++
		}
	}
	return t
}

// harderHalf returns the half of the bugs on which random search has the higher median
// of cases. It leaves out a bug that only one search has tried.
func harderHalf(bugs []*row) []*row {
	compared := where(bugs, func(r *row) bool { return len(r.searches[Default].cases) > 0 && len(r.searches[Random].cases) > 0 })
	slices.SortStableFunc(compared, func(a, b *row) int {
		return cmp.Compare(median(b.searches[Random].cases), median(a.searches[Random].cases))
	})
	return compared[:(len(compared)+1)/2]
}

func where(rows []*row, wanted func(*row) bool) []*row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !wanted(r) })
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
