package cli

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/text"
)

type checkJSON struct {
	Version    int               `json:"version"`
	Operations int               `json:"operations"`
	Grants     int               `json:"grants"`
	Checkable  int               `json:"checkable_grants"`
	Verdicts   verdictsJSON      `json:"verdicts"`
	DecidedBy  checker.DecidedBy `json:"decided_by"`
	Findings   []checkFinding    `json:"findings"`
	Assumed    []string          `json:"assumed"`
	Notes      []string          `json:"notes"`
	Undecided  string            `json:"undecided,omitempty"`
}

type checkFinding struct {
	Property          checker.Property `json:"property"`
	Lock              string           `json:"lock,omitempty"`
	OtherLocks        []string         `json:"other_locks,omitempty"`
	Summary           string           `json:"summary"`
	Witness           []string         `json:"witness"`
	Report            string           `json:"report,omitempty"`
	meaning, timeline string
}

func (a *App) printCheck(name string, doc checkJSON) {
	a.printf("%s: %d operations, %d grants\n\n", text.Safe(name), doc.Operations, doc.Grants)
	var rows [][]string
	for _, property := range checker.Properties() {
		rows = append(rows, []string{string(property), a.verdictWord(doc.Verdicts[property])})
	}
	a.printf("%s", a.table([]string{"property", "verdict"}, rows))
	for _, note := range doc.Notes {
		a.printf("\nnote: %s.\n", note)
	}
	if len(doc.Assumed) > 0 {
		a.printf("\nAssumed:\n")
	}
	for _, assumption := range doc.Assumed {
		a.printf("%s", text.Wrap(assumption, "  "))
	}
	for _, f := range doc.Findings {
		heading := a.style().Bold(true).Render(fmt.Sprint(f.Property, ": ", f.meaning))
		a.printf("\n%s\n\n%s\n%s", heading, text.Wrap(f.Summary, "  "), text.Indent(f.timeline, "  "))
		if len(f.OtherLocks) > 0 {
			a.printf("\n%s", text.Wrap(f.otherLocks(), "  "))
		}
	}
	if len(doc.Findings) > 0 {
		a.printPage(doc.Findings[0].Report)
	}
}

// otherLocks names the first few of the other locks that broke the property. The JSON has them all.
func (f checkFinding) otherLocks() string {
	const most = 10
	var names []string
	for _, name := range f.OtherLocks[:min(len(f.OtherLocks), most)] {
		names = append(names, fmt.Sprintf("%.100q", name))
	}
	if len(f.OtherLocks) > most {
		names = append(names, fmt.Sprintf("and %d more", len(f.OtherLocks)-most))
	}
	return fmt.Sprintf("That is the lock %.100q. Also broken for: %s. --lock NAME tells each one's story.",
		f.Lock, strings.Join(names, ", "))
}
