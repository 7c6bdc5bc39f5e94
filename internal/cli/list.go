package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/text"
)

type listJSON struct {
	Version   int         `json:"version"`
	Protocols []entryJSON `json:"protocols"`
}

type entryJSON struct {
	Name     string                               `json:"name"`
	Class    recipe.Class                         `json:"class"`
	Summary  string                               `json:"summary"`
	Source   string                               `json:"source"`
	Servers  []string                             `json:"servers"`
	Promises map[checker.Property][]schedule.Kind `json:"promises"`
	Breaks   checker.Property                     `json:"breaks,omitempty"`
	Under    []schedule.Kind                      `json:"under,omitempty"`
}

func entry(r recipe.Recipe) entryJSON {
	p := bridge.Lower(r.Protocol)
	e := entryJSON{r.Name, r.Class, r.Summary, r.Source, nil, map[checker.Property][]schedule.Kind{}, r.Breaks, r.Under}
	for _, server := range p.Servers {
		e.Servers = append(e.Servers, server.Name())
	}
	for property, kinds := range p.Promises {
		if kinds != nil {
			e.Promises[property] = slices.DeleteFunc(schedule.Distinct(kinds), func(k schedule.Kind) bool { return !appliesAnywhere(p, k) })
		}
	}
	return e
}

func appliesAnywhere(p search.Protocol, kind schedule.Kind) bool {
	for i := range p.Servers {
		if p.Applies(kind, i, false) {
			return true
		}
	}
	return false
}

func (e entryJSON) servers() string {
	if len(e.Servers) > 1 {
		return fmt.Sprintf("%d × %s", len(e.Servers), e.Servers[0])
	}
	return e.Servers[0]
}

// promises groups the properties that are promised under the same faults.
func (e entryJSON) promises() string {
	var conditions []string
	properties := map[string][]checker.Property{}
	for _, property := range checker.Properties() {
		if kinds, promised := e.Promises[property]; promised {
			condition := under(kinds)
			if properties[condition] = append(properties[condition], property); len(properties[condition]) == 1 {
				conditions = append(conditions, condition)
			}
		}
	}
	for i, condition := range conditions {
		conditions[i] = text.Join(properties[condition], ", ") + " under " + condition
	}
	return strings.Join(conditions, "; ")
}

func under(kinds []schedule.Kind) string {
	if len(kinds) == 0 {
		return "no faults"
	}
	others := slices.DeleteFunc(slices.Clone(kinds), func(k schedule.Kind) bool { return !schedule.StrikesServer(k) })
	if len(kinds)-len(others) == len(schedule.ClientKinds()) {
		kinds = append([]schedule.Kind{"client faults"}, others...)
	}
	return text.Join(kinds, ", ")
}

var classes = []struct {
	class        recipe.Class
	title, about string
}{
	{recipe.Sound, "Sound recipes", "They keep their promises, and still have the pitfalls of every lock with a lease."},
	{recipe.Flawed, "Flawed recipes", "Each differs from a sound recipe in one flaw, and makes the same promises."},
	{recipe.Library, "Libraries", "Unmodified libraries, used as their own documentation shows."},
}

// List prints the catalogue.
func (a *App) List(markdown bool) error {
	doc := listJSON{Version: 1}
	for _, r := range recipe.All() {
		doc.Protocols = append(doc.Protocols, entry(r))
	}
	if a.JSON {
		printJSON(a, doc)
		return nil
	}
	if markdown {
		a.printf("# The catalogue\n\nThis page is the output of `simrun list --markdown`.\n")
	}
	for i, c := range classes {
		entries := slices.DeleteFunc(slices.Clone(doc.Protocols), func(e entryJSON) bool { return e.Class != c.class })
		if markdown {
			a.printf("\n## %s\n\n%s\n\n", c.title, c.about)
			a.listMarkdown(entries)
			continue
		}
		a.printf("%s%s\n%s\n", strings.Repeat("\n", min(i, 1)), a.style().Bold(true).Underline(true).Render(c.title), c.about)
		for _, e := range entries {
			a.printf("\n%s (%s)\n%s%s", a.style().Bold(true).Render(e.Name), e.servers(), text.Wrap(e.about(), "  "), text.Wrap("Promises "+e.promises()+".", "  "))
		}
	}
	a.printf("\nThe client faults are %s.\n", text.Join(schedule.ClientKinds(), ", "))
	return nil
}

func (e entryJSON) about() string {
	about := strings.TrimSuffix(e.Summary, ".") + "."
	if e.Breaks != "" {
		about += fmt.Sprintf(" It breaks %s under %s.", e.Breaks, under(e.Under))
	}
	return about
}

func (a *App) listMarkdown(entries []entryJSON) {
	a.printf("| Name | Server | What it does | Promises |\n|---|---|---|---|\n")
	for _, e := range entries {
		a.printf("| [`%s`](../%s) | %s | %s | %s |\n", e.Name, e.Source, e.servers(), strings.ReplaceAll(e.about(), "|", `\|`), e.promises())
	}
}
