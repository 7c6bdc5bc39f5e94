package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// A verdictWord is what a table shows for one property: a checker.Verdict, or a
// word that also says whether a break fails the command.
type verdictWord string

const (
	// wordFails is in capitals so that it stands out with no colour too.
	wordFails    verdictWord = "BROKEN"
	wordAccepted verdictWord = "accepted"
	wordPitfall  verdictWord = "pitfall"
)

// verdictLegend explains each word that the table of outcomes can have.
var verdictLegend = []struct {
	word    verdictWord
	meaning string
}{
	{wordFails, "broke under faults that the lock promises to survive, which is a bug"},
	{wordAccepted, "a broken promise that you named in --accept"},
	{wordPitfall, "broke, but under faults that the lock never claimed to survive"},
	{verdictWord(checker.Broken), "broke in a case that the search did not get to examine"},
	{verdictWord(checker.OK), "not broken in these cases"},
	{verdictWord(checker.NotApplicable), "there was nothing to check"},
	{verdictWord(checker.Unknown), "too little was checked to say"},
}

// wordFor returns what the table of outcomes shows for a property of r.
func wordFor(r search.Result, property checker.Property) verdictWord {
	verdict := r.Verdicts()[property]
	accepted := func(f *search.Finding) bool { return f.Property == property && f.Accepted }
	promised := func(v search.Violation) bool { return v.Property == property && v.Promised }
	switch {
	case verdict != checker.Broken:
		return verdictWord(verdict)
	case r.Fails(property):
		return wordFails
	case slices.ContainsFunc(r.Findings, accepted):
		return wordAccepted
	case slices.ContainsFunc(r.Tally.Violations, promised):
		// The case broke a promise, and the search was stopped before it made a finding of that.
		return verdictWord(checker.Broken)
	}
	return wordPitfall
}

// coloured returns a word in the colour of what it means.
func (a *App) coloured(word verdictWord) string {
	style := a.style()
	switch word {
	case wordFails:
		style = style.Foreground(red).Bold(true)
	case wordAccepted, wordPitfall, verdictWord(checker.Broken):
		style = style.Foreground(yellow)
	case verdictWord(checker.OK):
		style = style.Foreground(green)
	}
	return style.Render(string(word))
}

// printVerdicts prints a row for each outcome. If anything broke, it then explains the words that it used.
func (a *App) printVerdicts(outcomes []*outcome) {
	headers := []string{"protocol", "server", "cases"}
	for _, property := range checker.Properties() {
		headers = append(headers, string(property))
	}
	var rows [][]string
	used := map[verdictWord]bool{}
	anyBroke := false
	for _, o := range outcomes {
		row := []string{o.Protocol, text.Safe(cmp.Or(o.Server, "-")), fmt.Sprint(o.Tally.Cases)}
		for _, property := range checker.Properties() {
			word := wordFor(o.Result, property)
			row = append(row, a.coloured(word))
			used[word] = true
			anyBroke = anyBroke || o.Tally.Verdicts[property] == checker.Broken
		}
		rows = append(rows, row)
	}
	a.printf("%s", a.table(headers, rows))
	if !anyBroke {
		return
	}
	var legend [][]string
	for _, entry := range verdictLegend {
		if used[entry.word] {
			legend = append(legend, []string{string(entry.word) + ":", entry.meaning})
		}
	}
	a.printf("\n%s", text.Indent(a.table(nil, legend), "  "))
}
