// Package html writes a finding as one HTML page that needs nothing else.
// The same finding always gives the same bytes.
package html

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// MaxSize is the size in bytes that no report reaches.
const MaxSize = 2_000_000

// Limits on what a page quotes, in operations, lines, calls and characters.
const (
	maxOps      = 1000
	maxLogLines = 100
	maxHangs    = 12
	maxBlock    = 8000
)

var (
	//go:embed assets
	assets embed.FS

	// Theme is the colours and type that every page of locksim shares.
	//go:embed assets/theme.css
	Theme string

	layout = sync.OnceValue(func() *template.Template {
		return template.Must(template.ParseFS(assets, "assets/report.html"))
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
func (page) Style() template.CSS { return template.CSS(Theme + joined("report.css")) }

// Script is the page's own code.
func (page) Script() template.JS {
	return template.JS(joined("scale.js", "layout.js", "draw.js", "page.js"))
}

// A page is the data of assets/report.html.
type page struct {
	Protocol, Lock, Property, Headline string
	Standing, StandingWhy              string
	// Groups has what the case shows of every property.
	Groups               []terminal.Group
	Hung                 []string
	Story, Fence, Caveat string
	Assumed              []string
	Advice               advice
	// Settings is the server's advice on this finding, if it has any.
	Settings string
	// Window says what the timeline leaves out, if anything.
	Window   string
	Timeline drawing
	// Schedule is empty for a history that was only checked.
	Schedule, Command, Log string
	Porcupine              porcupineView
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
	f, chart, command := findings[0].Finding, findings[0].Chart, findings[0].Command
	p := newPage(f, command)
	// Escaping makes the size of hostile text hard to foresee, so it is measured.
	for budget := maxOps; budget > 0; budget /= 2 {
		w := newWindow(f, chart.Order, budget)
		p.Timeline, p.Window, p.Fence = draw(f, chart, w)
		var out bytes.Buffer
		if err := layout().ExecuteTemplate(&out, "report.html", p); err != nil {
			return nil, err
		}
		if out.Len() < MaxSize {
			return out.Bytes(), nil
		}
	}
	return nil, fmt.Errorf("the report does not fit in %d bytes", MaxSize)
}

// newPage fills in all of the page that does not depend on its window.
func newPage(f *search.Finding, command string) page {
	meaning := terminal.Meaning(f.Property)
	p := page{
		Protocol:  timeline.Name(f.History.Protocol),
		Lock:      timeline.Name(f.Lock),
		Property:  string(f.Property),
		Headline:  strings.ToUpper(meaning[:1]) + meaning[1:],
		Story:     text.Clip(f.Summary, maxBlock),
		Caveat:    f.Replays.Caveat(),
		Advice:    adviceOn[f.Property],
		Settings:  f.Advice,
		Command:   text.Clip(command, maxBlock),
		Porcupine: newPorcupineView(f),
	}
	for _, sentence := range explain.Assumptions(f.History) {
		p.Assumed = append(p.Assumed, text.Clip(sentence, maxBlock))
	}
	for _, line := range f.Log[max(0, len(f.Log)-maxLogLines):] {
		p.Log += text.Clip(line, timeline.MaxText) + "\n"
	}
	for i := range min(len(f.Hung), maxHangs) {
		p.Hung = append(p.Hung, text.Clip(f.Hung[i:i+1].String(), maxBlock))
	}
	wasRun := f.Seed.Digest != "" // and not only checked
	if wasRun {
		p.Schedule = text.Clip(string(seedfile.Encode(f.Seed)), maxBlock)
		p.Standing = terminal.Standing(f)
		p.StandingWhy = standingWhy(f)
		p.Groups = terminal.Groups(f.Standings)
	}
	return p
}

// standingWhy says why a finding is a bug, a known bug, damage or a pitfall. It speaks
// only of the finding's own case, since another case may show a bug.
func standingWhy(f *search.Finding) string {
	under := "with no fault at all"
	if len(f.Faults) > 0 {
		under = "under " + text.Join(schedule.Distinct(f.Faults), " and ")
	}
	switch f.Standing() {
	case search.Accepted:
		return fmt.Sprintf("The lock promises %s %s. This break is a known one, and fails nothing.", f.Property, under)
	case search.Broken:
		return fmt.Sprintf("The lock promises %s %s, so this is a bug.", f.Property, under)
	case search.Damage:
		return terminal.Origin(f) + " Mend that first."
	}
	return fmt.Sprintf("The lock does not promise this %s, and no promise failed in this case. "+
		"Code that uses the lock must allow for it.", under)
}
