package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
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
	Topology string                               `json:"topology,omitempty"`
	Promises map[checker.Property][]schedule.Kind `json:"promises"`
	Causes   []string                             `json:"causes,omitempty"`
	Breaks   checker.Property                     `json:"breaks,omitempty"`
	Under    []schedule.Kind                      `json:"under,omitempty"`
}

func entry(r recipe.Recipe) entryJSON {
	p := r.Lowered()
	e := entryJSON{
		Name: r.Name, Class: r.Class, Summary: r.Summary, Source: r.Source,
		Promises: map[checker.Property][]schedule.Kind{}, Breaks: r.Breaks, Under: r.Under, Causes: r.Causes,
	}
	for _, server := range p.Servers {
		e.Servers = append(e.Servers, server.Name())
	}
	e.Topology, _ = p.Deployment()
	inapplicable := func(kind schedule.Kind) bool { return !appliesAnywhere(p, kind) }
	for property, kinds := range p.Promises {
		if kinds != nil {
			e.Promises[property] = slices.DeleteFunc(schedule.Distinct(kinds), inapplicable)
		}
	}
	return e
}

// appliesAnywhere reports whether a kind of fault applies to any of p's servers.
func appliesAnywhere(p search.Protocol, kind schedule.Kind) bool {
	for i := range p.Servers {
		if p.Applies(kind, i, false) {
			return true
		}
	}
	return false
}

func (e entryJSON) servers() string {
	servers := strings.Join(e.Servers, ", ")
	alike := !slices.ContainsFunc(e.Servers, func(name string) bool { return name != e.Servers[0] })
	if len(e.Servers) > 1 && alike {
		servers = fmt.Sprintf("%d × %s", len(e.Servers), e.Servers[0])
	}
	if e.Topology != "" {
		servers += ", " + e.Topology
	}
	return servers
}

// promises groups the properties that are promised under the same faults.
func (e entryJSON) promises() string {
	var conditions []string
	properties := map[string][]checker.Property{}
	for _, property := range checker.Properties() {
		kinds, promised := e.Promises[property]
		if !promised {
			continue
		}
		condition := describeKinds(kinds)
		if properties[condition] == nil {
			conditions = append(conditions, condition)
		}
		properties[condition] = append(properties[condition], property)
	}
	for i, condition := range conditions {
		conditions[i] = text.Join(properties[condition], ", ") + " under " + condition
	}
	return strings.Join(conditions, "; ")
}

// describeKinds lists kinds of fault, with "client faults" in place of the whole of that group.
func describeKinds(kinds []schedule.Kind) string {
	if len(kinds) == 0 {
		return "no faults"
	}
	if schedule.Within(schedule.ClientKinds(), kinds) {
		kinds = append([]schedule.Kind{"client faults"}, schedule.Except(kinds, schedule.ClientKinds())...)
	}
	return text.Join(kinds, ", ")
}

// classes are the catalogue's sections, in order.
var classes = []struct {
	class        recipe.Class
	title, about string
}{
	{recipe.Sound, "Sound recipes", "They keep their promises, and still have the pitfalls of every lock with a lease."},
	{recipe.Flawed, "Flawed recipes", "Each differs from a sound recipe in one flaw, and makes the same promises."},
	{recipe.Library, "Libraries", "Unmodified libraries, used as their own documentation shows."},
	{recipe.Own, "Your locks", "A break outside a promise is a pitfall, and does not fail a run."},
}

const catalogueIntro = "# The catalogue\n\n" +
	"Look here for a built-in lock to run or to copy, and for what it promises.\n" +
	"[The glossary](glossary.md) defines the terms. This page is the output of `simrun list --markdown`.\n"

// List prints the catalogue.
func (a *App) List(markdown bool) error {
	doc := listJSON{Version: 1}
	for _, r := range a.Catalogue {
		doc.Protocols = append(doc.Protocols, entry(r))
	}
	if a.JSON {
		a.printJSON(doc)
		return nil
	}
	if markdown {
		a.printf("%s", catalogueIntro)
	}
	for i, c := range classes {
		entries := slices.DeleteFunc(slices.Clone(doc.Protocols), func(e entryJSON) bool { return e.Class != c.class })
		if len(entries) == 0 {
			continue
		}
		if markdown {
			a.printf("\n## %s\n\n%s\n\n", c.title, c.about)
			a.listMarkdown(entries)
			continue
		}
		if i > 0 && !a.Own() {
			a.printf("\n")
		}
		a.printf("%s\n%s\n", a.style().Bold(true).Underline(true).Render(c.title), c.about)
		for _, e := range entries {
			a.printf("\n%s (%s)\n", a.style().Bold(true).Render(text.Safe(e.Name)), e.servers())
			if e.Summary != "" {
				a.printf("%s", text.Wrap(e.about(), "  "))
			}
			a.printf("%s", text.Wrap("Promises "+e.promises()+".", "  "))
		}
	}
	a.printf("\nThe client faults are %s.\n", text.Join(schedule.ClientKinds(), ", "))
	return nil
}

func (e entryJSON) about() string {
	about := strings.TrimSuffix(e.Summary, ".") + "."
	if e.Breaks != "" {
		about += fmt.Sprintf(" It breaks %s under %s.", e.Breaks, describeKinds(e.Under))
	}
	if len(e.Causes) > 0 {
		about += fmt.Sprintf(" A search names the cause %s.", strings.Join(e.Causes, ", or "))
	}
	return about
}

func (a *App) listMarkdown(entries []entryJSON) {
	a.printf("| Name | Server | What it does | Promises |\n|---|---|---|---|\n")
	for _, e := range entries {
		a.printf("| [`%s`](../%s) | %s | %s | %s |\n", e.Name, e.Source, e.servers(), text.Markdown(e.about()), e.promises())
	}
}
