package html

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// A section is one finding in words: the data of assets/finding.html.
type section struct {
	Anchor, Lock, Headline string
	Property               checker.Property
	// Properties names all that the finding breaks.
	Properties string
	// ID and StandingWhy are empty for a history that was only checked.
	ID, Standing, StandingWhy string
	// Class picks the standing's colour.
	Class search.Standing
	// Cause is nil if none was found. Advice is then on the property in general.
	Cause         *causeText
	Advice        advice
	Story, Caveat string
	// Groups has what the case shows of every property.
	Groups        []terminal.Group
	Hung, Assumed []string
	// Schedule is empty if there is none, or if Command carries it.
	Schedule, Command, Log string
	// Drawing is nil if there was no room for pictures.
	Drawing   *drawing
	Porcupine porcupineView
}

// Link leads to the section.
func (s section) Link() template.URL { return template.URL("#" + s.Anchor) }

// A causeText is a cause, ready to show.
type causeText struct {
	// ID is empty if it is the finding's own.
	ID                      string
	Story, Remedy, Evidence prose
	Who, Message            string
	Source                  []string
	Confirmed               bool
	// Events are the few messages and changes that matter.
	Events []listedEvent
}

// A listedEvent is an event in a cause's list.
type listedEvent struct {
	*event
	When  string
	Cause bool
}

// newSection fills in all of a section but its pictures.
func newSection(s *subject, x *excerpt, r room) section {
	sec := section{
		Anchor:     s.anchor,
		Lock:       timeline.Name(s.Lock),
		Headline:   capital(terminal.MeaningOf(s.Finding.Finding, s.History)),
		Property:   s.Property,
		Properties: text.Clip(text.Join(append([]checker.Property{s.Property}, s.Also...), ", "), timeline.MaxText),
		Standing:   "broken property",
		Class:      search.Broken,
		Advice:     adviceFor(s.Finding.Finding),
		Story:      text.Clip(s.Summary, maxBlock),
		Caveat:     s.Replays.Caveat(),
		Command:    text.Safe(s.Command),
	}
	for _, sentence := range s.assumed {
		sec.Assumed = append(sec.Assumed, text.Clip(sentence, maxBlock))
	}
	for _, line := range s.Log[max(0, len(s.Log)-r.logLines()):] {
		sec.Log += text.Clip(line, timeline.MaxText) + "\n"
	}
	for i := range min(len(s.Hung), r.hangs()) {
		sec.Hung = append(sec.Hung, text.Clip(s.Hung[i:i+1].String(), maxBlock))
	}
	if s.wasRun() {
		sec.ID, sec.Class = text.Clip(s.id(), timeline.MaxText), s.Standing()
		sec.Standing, sec.StandingWhy = terminal.Standing(s.Finding), standingWhy(s.Finding)
		sec.Groups = terminal.Groups(s.Standings)
	}
	carriesSchedule := strings.Contains(strings.TrimSpace(s.Command), "\n")
	if s.wasRun() && !carriesSchedule {
		sec.Schedule = text.Clip(string(seedfile.Encode(s.Seed)), maxBlock)
	}
	if s.cause != nil {
		// Damage keeps its property's headline, since the bug that it follows from has the cause's.
		if s.Standing() != search.Damage {
			sec.Headline = cmp.Or(capital(text.Clip(s.cause.Headline, timeline.MaxText)), sec.Headline)
		}
		sec.Cause = newCauseText(s, x)
	} else if s.Cause != nil && s.Cause.Remedy != "" {
		sec.Advice.Remedy = text.Clip(s.Cause.Remedy, maxBlock)
	}
	return sec
}

func newCauseText(s *subject, x *excerpt) *causeText {
	c := s.cause
	out := &causeText{
		Story: prose(text.Clip(c.Story, maxBlock)), Remedy: prose(text.Clip(c.Remedy, maxBlock)),
		Who: sender(c.Client, trace.Call(c.Call)), Message: text.Clip(c.Message, trace.MaxText), Source: frames(c.Source),
		Confirmed: c.Confirmed, Evidence: prose(text.Clip(c.Evidence, maxBlock)),
	}
	if c.ID != s.id() {
		out.ID = text.Clip(c.ID, timeline.MaxText)
	}
	blamed := x.blamed(s.blame)
	for _, n := range x.mattering(s.blame) {
		e := x.Events[n]
		out.Events = append(out.Events, listedEvent{e, timeline.Seconds(e.At, 3), slices.Contains(blamed, n)})
	}
	return out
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
