package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/cause"
)

// The fields of these documents are a contract with scripts: add, and never change.
type resultsJSON struct {
	Version int          `json:"version"`
	Results []resultJSON `json:"results"`
}

type resultJSON struct {
	Protocol      string                `json:"protocol"`
	Server        string                `json:"server"`
	Topology      string                `json:"topology,omitempty"`
	ServerConfig  []string              `json:"server_config,omitempty"`
	Clock         string                `json:"clock"`
	Seed          uint64                `json:"seed"`
	Cases         int                   `json:"cases"`
	Simulated     float64               `json:"simulated_seconds"`
	Active        float64               `json:"active_seconds"`
	Wall          float64               `json:"wall_seconds"`
	Digest        string                `json:"digest"`
	Grants        int                   `json:"grants"`
	Contended     int                   `json:"contended_grants"`
	Checkable     int                   `json:"checkable_grants"`
	Messages      int                   `json:"messages"`
	Fired         map[schedule.Kind]int `json:"fired"`
	Unfired       []schedule.Kind       `json:"never_fired"`
	NotApplicable []schedule.Kind       `json:"not_applicable"`
	Unreached     []schedule.Kind       `json:"unreached"`
	Verdicts      verdictsJSON          `json:"verdicts"`
	Standings     standingsJSON         `json:"standings"`
	Kept          []checker.Property    `json:"promises_kept"`
	DecidedBy     checker.DecidedBy     `json:"decided_by"`
	Coverage      *coverageJSON         `json:"coverage,omitempty"`
	Unexplained   []unexplainedJSON     `json:"unexplained,omitempty"`
	Findings      []findingJSON         `json:"findings"`
	Gone          []string              `json:"accepted_gone"`
	Notes         []string              `json:"notes"`
	Undecided     string                `json:"undecided,omitempty"`
	Shard         string                `json:"shard_file,omitempty"`
}

type coverageJSON struct {
	Depth     int         `json:"depth"`
	Points    int         `json:"points"`
	Clients   []int       `json:"clients"`
	Levels    []levelJSON `json:"levels"`
	Drawn     int         `json:"random_cases"`
	Statement string      `json:"statement"`
}

type levelJSON struct {
	Faults     int  `json:"faults"`
	Placements int  `json:"placements"`
	Tried      int  `json:"tried"`
	Missed     int  `json:"missed"`
	Complete   bool `json:"complete"`
}

// newCoverageJSON is nil if no search ran.
func newCoverageJSON(c search.Coverage) *coverageJSON {
	if c.String() == "" {
		return nil
	}
	out := &coverageJSON{Depth: c.Depth(), Points: c.Points, Clients: list(c.Clients), Levels: []levelJSON{}, Drawn: c.Drawn, Statement: c.String()}
	for depth, level := range c.Levels {
		if depth > 0 && c.Points == 0 {
			break // with nowhere to place a fault, a level would be complete and mean nothing
		}
		out.Levels = append(out.Levels, levelJSON{depth, level.Placements, c.Tried[depth], c.Missed[depth], c.Complete(depth)})
	}
	return out
}

type unexplainedJSON struct {
	Property checker.Property `json:"property"`
	Case     int              `json:"case"`
	Faults   []schedule.Kind  `json:"faults"`
}

type findingJSON struct {
	ID          string             `json:"id"`
	Symptom     string             `json:"symptom"`
	Property    checker.Property   `json:"property"`
	Also        []checker.Property `json:"also_breaks,omitempty"`
	Promised    bool               `json:"promised"`
	Accepted    bool               `json:"accepted"`
	Standing    search.Standing    `json:"standing"`
	FollowsFrom []checker.Property `json:"follows_from,omitempty"`
	Case        int                `json:"case"`
	Faults      []schedule.Kind    `json:"faults"`
	File        string             `json:"file"`
	History     string             `json:"history"`
	Report      string             `json:"report"`
	Summary     string             `json:"summary"`
	Cause       *causeJSON         `json:"cause"`
	Damage      string             `json:"damage,omitempty"`
	Digest      string             `json:"digest"`
	Replays     *search.Replays    `json:"replays,omitempty"`
	Advice      string             `json:"advice,omitempty"`
	Hung        engine.Hangs       `json:"hung,omitempty"`
}

type causeJSON struct {
	Mechanism cause.Mechanism `json:"mechanism"`
	Client    string          `json:"client"`
	Call      string          `json:"call"`
	Message   string          `json:"message"`
	Source    string          `json:"source"`
	Confirmed bool            `json:"confirmed"`
	At        float64         `json:"at_seconds"`
	Story     string          `json:"story"`
	Evidence  string          `json:"evidence"`
	Remedy    string          `json:"remedy"`
	Events    []string        `json:"events"`
}

func newCauseJSON(f *search.Finding) *causeJSON {
	c := f.Cause
	if c == nil {
		return nil
	}
	out := &causeJSON{
		Mechanism: c.Mechanism, Client: c.Client, Call: c.Call, Message: c.Message, Source: c.Place(), Confirmed: c.Confirmed,
		At: roundedSeconds(c.At), Story: c.Story, Evidence: c.Evidence, Remedy: c.Remedy, Events: []string{},
	}
	for _, line := range terminal.Events(f.Trace, c.Messages, c.Changes, c.Index) {
		out.Events = append(out.Events, strings.TrimSpace(line))
	}
	return out
}

// verdictsJSON has every property, in the manual's order. One that was never
// reached is unknown.
type verdictsJSON map[checker.Property]checker.Verdict

func (v verdictsJSON) MarshalJSON() ([]byte, error) { return byProperty(v, checker.Unknown), nil }

// standingsJSON has every property, in the manual's order.
type standingsJSON map[checker.Property]search.Standing

func (s standingsJSON) MarshalJSON() ([]byte, error) { return byProperty(s, search.Unknown), nil }

// byProperty returns a JSON object with a key for every property.
func byProperty[Word ~string](words map[checker.Property]Word, missing Word) []byte {
	var pairs []string
	for _, property := range checker.Properties() {
		pairs = append(pairs, fmt.Sprintf("%q:%q", property, cmp.Or(words[property], missing)))
	}
	return []byte("{" + strings.Join(pairs, ",") + "}")
}

// roundedSeconds is d as a number of seconds, to the millisecond.
func roundedSeconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

// list returns a copy of items that JSON writes as [], and not as null, if it is empty.
func list[T any](items []T) []T { return append([]T{}, items...) }

// clockName is the value of a document's "clock".
func clockName(wall bool) string {
	if wall {
		return "wall"
	}
	return "simulated"
}

func resultsDocument(outcomes []*outcome) resultsJSON {
	doc := resultsJSON{Version: 1}
	for _, o := range outcomes {
		doc.Results = append(doc.Results, o.resultJSON())
	}
	return doc
}

func (o *outcome) resultJSON() resultJSON {
	t := o.Tally
	r := resultJSON{
		Protocol:      o.Protocol,
		Server:        o.Server,
		Topology:      o.Topology,
		ServerConfig:  o.ServerConfig,
		Clock:         clockName(t.OnWall),
		Seed:          o.Seed,
		Cases:         t.Cases,
		Simulated:     roundedSeconds(t.Simulated),
		Active:        roundedSeconds(t.Active),
		Wall:          roundedSeconds(o.Elapsed),
		Digest:        o.digest(),
		Grants:        t.Grants,
		Contended:     t.Contended,
		Checkable:     t.Checkable,
		Messages:      t.Messages,
		Fired:         t.Fired,
		Unfired:       list(o.Unfired()),
		NotApplicable: list(o.Inapplicable),
		Unreached:     list(o.Unreached()),
		Verdicts:      o.Verdicts(),
		Standings:     o.Standings().Of,
		Kept:          list(o.Standings().With(search.Kept)),
		DecidedBy:     t.DecidedBy,
		Coverage:      newCoverageJSON(t.Coverage),
		Findings:      []findingJSON{},
		Gone:          list(o.Gone),
		Notes:         list(o.Notes()),
		Shard:         o.shardFile,
	}
	if t.Fired == nil {
		r.Fired = map[schedule.Kind]int{}
	}
	if o.Undecided != nil {
		r.Undecided = o.Undecided.Error()
	}
	for _, f := range o.Findings {
		r.Findings = append(r.Findings, o.findingJSON(f))
	}
	for _, violation := range o.Unexplained {
		r.Unexplained = append(r.Unexplained, unexplainedJSON{violation.Property, violation.Case, list(violation.Kinds)})
	}
	return r
}

func (o *outcome) findingJSON(f *search.Finding) findingJSON {
	paths := o.paths(f)
	out := findingJSON{
		ID: f.ID(), Property: f.Property, Promised: f.Promised, Accepted: f.Accepted, Case: max(f.Seed.Found.Case, 1),
		Faults: list(f.Faults), File: paths.Seed, History: paths.History, Report: paths.Report,
		Summary: f.Summary, Digest: f.Seed.Digest, Standing: f.Standing(), FollowsFrom: f.FollowsFrom, Hung: f.Hung,
		Advice: f.Advice, Symptom: f.Symptom(), Cause: newCauseJSON(f), Also: f.Also,
	}
	if f.HasCause() {
		out.Summary += " " + terminal.CauseLine(f.Cause) + " " + f.Cause.Story
	}
	if f.Property == checker.Data {
		out.Damage = f.History.Damage
	}
	if f.Replays.Tried > 0 {
		out.Replays = &f.Replays
	}
	return out
}
