package terminal

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// A Group is the properties that have one standing.
type Group struct {
	Standing search.Standing
	// Label names the standing, and Gloss says what it means, if that needs saying.
	Label, Gloss string
	Properties   string
}

// groups has every standing, in the order in which they are shown. A broken promise
// is in capitals so that it stands out with no colour too.
var groups = []Group{
	{Standing: search.Broken, Label: "promises BROKEN"},
	{Standing: search.Accepted, Label: "accepted", Gloss: "known bugs, which fail nothing"},
	{Standing: search.Unexamined, Label: "unexamined", Gloss: "a promise failed, and the search stopped before it could say how"},
	{Standing: search.Damage, Label: "damage", Gloss: "follows from a bug: a promise failed in the same case"},
	{Standing: search.Kept, Label: "promises kept"},
	{Standing: search.Pitfall, Label: "pitfalls", Gloss: "gave way, but only in cases that no promise covers"},
	{Standing: search.Held, Label: "also held", Gloss: "but not shown under a promise"},
	{Standing: search.NotApplicable, Label: "not checked", Gloss: "there was nothing to check"},
	{Standing: search.Unknown, Label: "undecided", Gloss: "too little was checked to say"},
}

// Groups sorts properties by their standings. It leaves out a standing that none has.
func Groups(standings search.Standings) (used []Group) {
	for _, g := range groups {
		g.Properties = text.Join(standings.With(g.Standing), ", ")
		if g.Standing == search.Kept && len(standings.Except) > 0 {
			g.Gloss = "but NOT CHECKED under " + text.Join(standings.Except, ", ") + ", which could not reach the lock"
		}
		if g.Properties != "" {
			used = append(used, g)
		}
	}
	return used
}

const (
	labelWidth = 17
	// summaryWidth leaves room for the eight columns by which go test indents a log.
	summaryWidth = 92
)

// Summary gives each group of properties a line, indented. If paint is not nil,
// it colours the labels.
func Summary(standings search.Standings, paint func(search.Standing, string) string) string {
	indent := strings.Repeat(" ", 2+labelWidth)
	var out strings.Builder
	for _, g := range Groups(standings) {
		label, rest := g.Label, g.Properties
		if paint != nil {
			label = paint(g.Standing, label)
		}
		if g.Gloss != "" {
			rest += " (" + g.Gloss + ")"
		}
		fmt.Fprint(&out, "  ", label, text.WrapAt(rest, indent, summaryWidth)[2+len(g.Label):])
	}
	return out.String()
}

// Covered is a search's coverage statement, as a paragraph under its Summary. It is empty if no search ran.
func Covered(c search.Coverage) string {
	statement := c.String()
	if statement == "" {
		return ""
	}
	return text.Wrap("Covered: "+statement+".", "  ")
}
