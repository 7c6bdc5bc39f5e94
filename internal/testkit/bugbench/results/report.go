package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A page is a report that is being written.
type page struct{ strings.Builder }

// Report returns the tables of a run. diffs has the change that each existing mutant
// makes, and harmless the reason why each listed one may survive. Both are by mutant id.
func Report(records []Record, diffs, harmless map[string]string) string {
	rows := rowsOf(records)
	bugs := where(rows, (*row).isBug)
	var p page
	p.WriteString("# Bug benchmark\n\n† counts a miss, at all the cases that its search was given. " +
		"Faults in brackets are those of a first case, which was not shrunk.\n")
	p.summary(bugs)
	p.bugs("Bugs that the default search missed, and that may need at most two faults", where(bugs, func(r *row) bool {
		fewFaults := r.faults() == nil || *r.faults() <= 2
		return fewFaults && r.searches[Default].misses() > 0
	}))
	p.ratios(bugs)
	p.bugs("The bugs of the harder half", harderHalf(bugs))
	for _, group := range Groups() {
		if group != Sound {
			p.bugs("Group: "+group, where(bugs, func(r *row) bool { return r.in(group) }))
		}
	}
	p.bugs("The locks with no bug: nothing should be found", where(rows, func(r *row) bool { return r.in(Sound) }))
	p.survivors(rows, diffs, harmless)
	p.surprises(records)
	return p.String()
}

func (p *page) table(title string, header []string, lines [][]string) {
	fmt.Fprintf(p, "\n## %s\n\n", title)
	if len(lines) == 0 {
		p.WriteString("None.\n")
		return
	}
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, cells := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, lines) {
		for _, cell := range cells {
			fmt.Fprintf(p, "| %s ", escape.Replace(cell))
		}
		p.WriteString("|\n")
	}
}

func (p *page) bugs(title string, rows []*row) {
	var lines [][]string
	for _, r := range rows {
		lines = append(lines, slices.Concat([]string{r.name(), r.faultsText()}, r.searches[Default].cells(), r.searches[Random].cells()))
	}
	p.table(title, []string{"Bug", "Faults", "Default: found", "Median cases", "Median s", "Random: found", "Median cases", "Median s"}, lines)
}

func (p *page) summary(bugs []*row) {
	var lines [][]string
	add := func(name string, rows []*row) {
		for _, search := range []string{Default, Random} {
			t := totalOf(rows, search)
			if t.tried == 0 {
				continue
			}
			lines = append(lines, []string{
				name, search, fmt.Sprintf("%d/%d", t.alwaysFound, t.bugsTried), fmt.Sprintf("%d/%d", t.found, t.tried),
				fmt.Sprintf("%.0f%s", t.cases, mark(t.tried-t.found)), fmt.Sprintf("%.1f%s", t.seconds, mark(t.tried-t.found)),
			})
		}
	}
	for _, group := range Groups() {
		add(group, where(bugs, func(r *row) bool { return r.in(group) }))
	}
	add("all", bugs)
	p.table("Summary", []string{"Group", "Search", "Bugs found with every seed", "Found, over all seeds", "Total cases", "Total s"}, lines)
}

func (p *page) ratios(bugs []*row) {
	var lines [][]string
	add := func(name string, rows []*row) {
		harder := harderHalf(rows)
		if len(harder) == 0 {
			return
		}
		d, r := totalOf(harder, Default), totalOf(harder, Random)
		lines = append(lines, []string{
			name, fmt.Sprint(len(harder)),
			fmt.Sprintf("%.0f%s", d.cases, mark(d.tried-d.found)), fmt.Sprintf("%.0f%s", r.cases, mark(r.tried-r.found)),
			fmt.Sprintf("%.2f", d.cases/r.cases), fmt.Sprintf("%.2f", d.seconds/r.seconds),
		})
	}
	add("all", bugs)
	add("all but the mutants", where(bugs, func(r *row) bool { return !r.in(Mutants) }))
	p.table("The harder half, by random search's median cases",
		[]string{"Of", "Bugs", "Default: total cases", "Random: total cases", "Ratio of cases", "Ratio of seconds"}, lines)
}

// survivors lists the mutants that no search killed on any recipe, and each entry of harmless that is wrong.
func (p *page) survivors(rows []*row, diffs, harmless map[string]string) {
	killed := map[string]bool{} // has each mutant that was searched
	for _, r := range where(rows, func(r *row) bool { return r.in(Mutants) }) {
		killed[r.mutant] = killed[r.mutant] || r.everFound()
	}
	var survivors, wrong [][]string
	searched := 0
	for _, id := range slices.Sorted(maps.Keys(diffs)) {
		dead, tried := killed[id]
		if tried {
			searched++
		}
		if !tried || dead {
			continue
		}
		reason, listed := harmless[id]
		if !listed {
			reason = "**Not listed as harmless**"
		}
		survivors = append(survivors, []string{"`" + id + "`", "`` " + diffs[id] + " ``", reason})
	}
	for _, id := range slices.Sorted(maps.Keys(harmless)) {
		switch {
		case diffs[id] == "":
			wrong = append(wrong, []string{"`" + id + "`", "**No longer exists**"})
		case killed[id]:
			wrong = append(wrong, []string{"`" + id + "`", "**Was killed**"})
		}
	}
	p.table(fmt.Sprintf("Surviving mutants: %d of the %d searched, of %d", len(survivors), searched, len(diffs)),
		[]string{"Mutant", "Change", "Why it is harmless (model-labelled)"}, survivors)
	p.table("Wrongly listed as harmless", []string{"Mutant", "Why"}, wrong)
}

// surprises lists what the searches met besides their bugs.
func (p *page) surprises(records []Record) {
	var unlisted, undecided [][]string
	for _, r := range records {
		add := func(lines [][]string, what string) [][]string {
			return append(lines, []string{"`" + r.Lock + "`", r.Search, fmt.Sprint(r.Seed), what})
		}
		for _, s := range r.Unlisted {
			unlisted = add(unlisted, fmt.Sprintf("`%s` in case %d", s.Cause, s.Case))
		}
		if r.Undecided != "" {
			undecided = add(undecided, r.Undecided)
		}
		if r.Unchecked > 0 {
			undecided = add(undecided, fmt.Sprintf("the checker reached its limit in %d of %d cases", r.Unchecked, r.Cases))
		}
	}
	p.table("Broken promises that are not listed", []string{"Lock", "Search", "Seed", "Cause"}, unlisted)
	p.table("Undecided searches", []string{"Lock", "Search", "Seed", "Why"}, undecided)
}
