package matrix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/text"
)

// Name is the property, marked as by Mark.
func (b Break) Name() string { return b.Mark(string(b.Property)) }

// Mark returns a name for b's property in a form that shows b's standing with no
// colour: LEASE! for a broken promise, (data) for damage, and data for a pitfall.
func (b Break) Mark(name string) string {
	switch {
	case b.Promised:
		return strings.ToUpper(name) + "!"
	case b.Damage:
		return "(" + name + ")"
	}
	return name
}

var statusWords = map[Status]string{
	NotBroken:     "ok",
	Partial:       "partial",
	NotApplicable: "n/a",
	Unreached:     "unreached",
	NeverFired:    "unfired",
	Missing:       "missing",
	Undecided:     "?",
}

// Word is what c shows after its breaks: its status, or any reservation about them.
func (m *Matrix) Word(c Cell) string {
	word := statusWords[c.Status]
	if c.Status == Broken && c.Doubt != "" {
		word = statusWords[Undecided]
	}
	if len(c.Untried) > 0 {
		word += "*"
	}
	return word
}

// Text is a cell in one line, with each break as spell gives it.
func (m *Matrix) Text(c Cell, spell func(Break) string) string {
	var words []string
	for _, b := range c.Breaks {
		words = append(words, spell(b))
	}
	return strings.TrimSpace(strings.Join(append(words, m.Word(c)), " "))
}

// A Key is an entry of the legend.
type Key struct{ Sign, Meaning string }

// Legend explains the signs that m uses, with breaks as spell gives them.
func (m *Matrix) Legend(spell func(Break) string) []Key {
	keys := []Key{
		{spell(Break{Property: checker.Lease, Promised: true}), "a broken promise, which is a bug in the lock"},
		{spell(Break{Property: checker.Data, Damage: true}), "damage: it gave way only in cases that also broke a promise"},
		{spell(Break{Property: checker.Data}), "a pitfall: it gave way under faults that the lock never claimed to survive"},
		{"ok", "not broken by any single fault at any point, or by a saved seed"},
	}
	add := func(used func(Cell) bool, sign, meaning string) {
		if m.hasCell(used) {
			keys = append(keys, Key{sign, meaning})
		}
	}
	is := func(s Status) func(Cell) bool { return func(c Cell) bool { return c.Status == s } }
	add(is(Partial), statusWords[Partial], "not broken, but some single faults were not tried")
	add(is(NotApplicable), statusWords[NotApplicable], "the fault does not apply to this server, and was not tried")
	add(is(Unreached), statusWords[Unreached], "the lock never read Node.Now, so skew could not reach it")
	add(func(c Cell) bool { return len(c.Untried) > 0 }, "*", "some of the column's faults do not apply, or cannot reach the lock")
	add(is(NeverFired), statusWords[NeverFired], "a fault never fired, so nothing was shown about it")
	add(is(Missing), statusWords[Missing], "the server is not installed")
	inDoubt := func(c Cell) bool { return strings.HasPrefix(m.Word(c), statusWords[Undecided]) }
	add(inDoubt, statusWords[Undecided], "could not decide")
	return keys
}

// Remarks says, once for each reason, what was skipped, left out or left in doubt.
func (m *Matrix) Remarks() []string {
	var remarks []string
	for _, s := range m.Skipped {
		remarks = append(remarks, fmt.Sprintf("Left out %s: %s", strings.Join(s.Protocols, ", "), s.Reason))
	}
	for _, row := range m.Rows {
		var reasons []string
		columns := map[string][]string{}
		for _, c := range row.Cells {
			reason := c.Doubt
			if reason == "" && len(c.Untried) > 0 {
				reason = text.Join(c.Untried, ", ") + " could not be tried"
			}
			if reason != "" && columns[reason] == nil {
				reasons = append(reasons, reason)
			}
			columns[reason] = append(columns[reason], c.Column)
		}
		for _, reason := range reasons {
			remarks = append(remarks, fmt.Sprintf("%s under %s: %s", row.Protocol, strings.Join(columns[reason], ", "), reason))
		}
	}
	return remarks
}

// A Group is the rows of one class of recipe.
type Group struct {
	Class string
	Rows  []Row
}

// Groups splits the rows wherever their class changes.
func (m *Matrix) Groups() (groups []Group) {
	for _, row := range m.Rows {
		if len(groups) == 0 || groups[len(groups)-1].Class != row.Class {
			groups = append(groups, Group{Class: row.Class})
		}
		last := &groups[len(groups)-1]
		last.Rows = append(last.Rows, row)
	}
	return groups
}

// Servers names the releases that ran.
func (m *Matrix) Servers() string {
	var servers []string
	for _, row := range m.Rows {
		if row.Server != "" {
			servers = append(servers, row.Server)
		}
	}
	slices.Sort(servers)
	return strings.Join(slices.Compact(servers), "; ")
}

// Meanings says what it is for each property to break.
func (m *Matrix) Meanings() (keys []Key) {
	for _, p := range checker.Properties() {
		keys = append(keys, Key{string(p), terminal.Meaning(p)})
	}
	return keys
}
