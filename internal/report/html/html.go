// Package html writes the findings of a run as one HTML page that needs nothing else.
// The same findings always give the same bytes.
package html

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
)

// MaxSize is the size in bytes that no report reaches.
const MaxSize = 2_000_000

var (
	//go:embed assets
	assets embed.FS

	// Theme is the colours and type that every page of locksim shares.
	//go:embed assets/theme.css
	Theme string

	layout = sync.OnceValue(func() *template.Template {
		return template.Must(template.ParseFS(assets, "assets/*.html"))
	})
)

// joined returns the text of the named assets, which are all embedded.
func joined(names ...string) string {
	var out strings.Builder
	for _, name := range names {
		data, _ := assets.ReadFile("assets/" + name)
		out.Write(data)
	}
	return out.String()
}

// Style is the page's own style sheet.
func (page) Style() template.CSS {
	return template.CSS(Theme + joined("report.css", "timeline.css", "sequence.css"))
}

// Script is the page's own code.
func (page) Script() template.JS {
	return template.JS(joined("dom.js", "scale.js", "labels.js", "layout.js", "draw.js", "events.js", "arrows.js",
		"sequence.js", "details.js", "timeline.js", "page.js"))
}

// A page is the data of assets/report.html.
type page struct {
	Protocol string
	// Topology is that of the servers, or is empty.
	Topology string
	// Tally counts the findings by standing: "1 broken promise, 2 pitfalls".
	Tally string
	// Coverage is the search's coverage statement, or is empty for a replay.
	Coverage string
	Sections []section
	// Untold counts the findings for which there was no room.
	Untold int
	Data   scriptData
}

// scriptData is all that the page's script is given.
type scriptData struct {
	// Drawings has one for each of the first sections.
	Drawings []drawing `json:"drawings"`
	// Traces has one for each case that a drawing is of.
	Traces []*excerpt `json:"traces"`
	// Legend has the kinds of mark that a legend may explain, each with its meaning.
	Legend [][2]string `json:"legend"`
}

// A Shown is one finding on a page. Of a history that was only checked, it needs only its Finding and its History.
type Shown struct {
	*search.Finding
	// Chart is that of the finding's lock.
	Chart *timeline.Chart
	// Command shows the finding again, for somebody who has only the page. It may have several lines.
	Command string
}

// HTML returns the report of a run, whose findings are given with the most severe first. There must be one.
func HTML(findings []Shown) ([]byte, error) {
	subjects := newSubjects(findings)
	// Escaping makes the size of hostile text hard to foresee, so it is measured.
	for r := ampleRoom(len(findings)); r.told > 0; r = r.less() {
		var out bytes.Buffer
		if err := layout().ExecuteTemplate(&out, "report.html", newPage(subjects, r)); err != nil {
			return nil, err
		}
		if out.Len() < MaxSize {
			return out.Bytes(), nil
		}
	}
	return nil, fmt.Errorf("the report does not fit in %d bytes", MaxSize)
}

func newPage(subjects []*subject, r room) page {
	p := page{
		Protocol: timeline.Name(subjects[0].History.Protocol),
		Topology: timeline.Name(subjects[0].Seed.Schedule.Topology),
		Tally:    tally(subjects),
		Coverage: subjects[0].Coverage,
		Untold:   len(subjects) - r.told,
		Data:     scriptData{Drawings: []drawing{}, Legend: legend},
	}
	viewBytes := r.viewBytes()
	for n, s := range subjects[:r.told] {
		if n >= r.drawn {
			p.Sections = append(p.Sections, newSection(s, newExcerpt(s.source, 0), r))
			continue
		}
		shared := slices.IndexFunc(p.Data.Traces, func(x *excerpt) bool { return x.source == s.source })
		if shared < 0 {
			shared = len(p.Data.Traces)
			p.Data.Traces = append(p.Data.Traces, newExcerpt(s.source, r.ops))
		}
		x := p.Data.Traces[shared]
		d := draw(s, x, newWindow(s, r.ops))
		d.Trace = shared
		p.Data.Drawings = append(p.Data.Drawings, d)

		sec := newSection(s, x, r)
		sec.Drawing, sec.Porcupine = &d, s.porcupine()
		viewBytes -= len(sec.Porcupine.Page)
		if viewBytes < 0 && sec.Porcupine.Page != "" {
			sec.Porcupine = porcupineView{Note: "This page has no room for porcupine's view of this finding."}
		}
		p.Sections = append(p.Sections, sec)
	}
	return p
}

// tally counts the findings of each standing, in the order in which the standings first appear.
func tally(subjects []*subject) string {
	nouns := map[search.Standing]string{
		search.Broken: "broken promise", search.Accepted: "accepted bug",
		search.Damage: "case of damage", search.Pitfall: "pitfall",
	}
	var order []string
	counts := map[string]int{}
	for _, s := range subjects {
		noun := "broken property"
		if s.wasRun() {
			noun = nouns[s.Standing()]
		}
		if counts[noun] == 0 {
			order = append(order, noun)
		}
		counts[noun]++
	}
	for i, noun := range order {
		order[i] = count(counts[noun], noun)
	}
	return strings.Join(order, ", ")
}

// count writes a number of things: "1 pitfall", "2 pitfalls".
func count(n int, noun string) string {
	irregular := map[string]string{"case of damage": "cases of damage", "broken property": "broken properties"}
	switch {
	case n == 1:
	case irregular[noun] != "":
		noun = irregular[noun]
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
