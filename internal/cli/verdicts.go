package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// wordFails is in capitals so that it stands out with no colour too.
const wordFails = "BROKEN"

// paint returns words in the colour of a standing.
func (a *App) paint(standing search.Standing, words string) string {
	style := a.style()
	switch standing {
	case search.Broken:
		style = style.Foreground(red).Bold(true)
	case search.Damage:
		style = style.Foreground(red)
	case search.Accepted, search.Unexamined, search.Pitfall:
		style = style.Foreground(yellow)
	case search.Kept:
		style = style.Foreground(green)
	}
	return style.Render(words)
}

// conclusion says in a few words how o's run ended.
func (a *App) conclusion(o *outcome) string {
	switch {
	case o.Failed():
		return a.paint(search.Broken, "a promise was "+wordFails)
	case o.Undecided != nil:
		return "could not decide"
	}
	return a.paint(search.Kept, "passed")
}

// overviewColumns are the standings that the overview names, each under its heading.
// A column that would be empty is left out.
var overviewColumns = []struct {
	heading  string
	standing search.Standing
}{
	{"accepted", search.Accepted},
	{"damage", search.Damage},
	{"pitfalls", search.Pitfall},
	{"not checked", search.NotApplicable},
}

const (
	overviewWidth = 100
	// narrowestList is about the length of one property's name.
	narrowestList = 10
)

// printOverview prints a row for each outcome. Its lists of properties are wrapped
// until it fits a terminal, so its width does not grow with their number.
func (a *App) printOverview(outcomes []*outcome) {
	var table string
	for listWidth := overviewWidth; listWidth >= narrowestList; listWidth -= 2 {
		table = a.overview(outcomes, listWidth)
		if lipgloss.Width(table) <= overviewWidth {
			break
		}
	}
	a.printf("%s", table)
}

func (a *App) overview(outcomes []*outcome, listWidth int) string {
	cell := func(standing search.Standing, words string) string {
		return a.paint(standing, strings.TrimSuffix(text.WrapAt(words, "", listWidth), "\n"))
	}
	headers := []string{"protocol", "server", "cases", "promises"}
	var rows [][]string
	for _, o := range outcomes {
		rows = append(rows, []string{o.Protocol, o.server(), fmt.Sprint(o.Tally.Cases), cell(o.promises())})
	}
	for _, column := range overviewColumns {
		names := func(o *outcome) string { return text.Join(o.Standings().With(column.standing), ", ") }
		if !slices.ContainsFunc(outcomes, func(o *outcome) bool { return names(o) != "" }) {
			continue
		}
		headers = append(headers, column.heading)
		for i, o := range outcomes {
			rows[i] = append(rows[i], cell(column.standing, cmp.Or(names(o), "-")))
		}
	}
	return a.table(headers, rows)
}

// promises sums up what became of o's promises: it names those that were broken, or
// else counts those that were kept.
func (o *outcome) promises() (search.Standing, string) {
	standings := o.Standings()
	switch {
	case o.Failed():
		return search.Broken, wordFails + ": " + text.Join(standings.With(search.Broken), ", ")
	case o.Undecided != nil:
		return search.Unknown, "undecided"
	}
	return search.Kept, fmt.Sprint(len(standings.With(search.Kept)), " kept")
}

// verdictWord is what a table shows for the verdict on a history, which makes no promises.
func (a *App) verdictWord(verdict checker.Verdict) string {
	switch verdict {
	case checker.Broken:
		return a.paint(search.Broken, wordFails)
	case checker.OK:
		return a.paint(search.Kept, string(verdict))
	}
	return string(cmp.Or(verdict, checker.Unknown))
}
