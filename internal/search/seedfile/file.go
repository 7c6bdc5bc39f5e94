// Package seedfile reads and writes saved seeds: YAML files that hold a schedule,
// and the verdicts that it gave.
package seedfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// Version is the newest version of the file format.
const Version = 5

// A File is a saved seed: a schedule, and what it gave when it was saved.
type File struct {
	Protocol string
	Schedule schedule.Schedule
	// Found says where a search found the schedule.
	Found Origin
	// Wall says that the schedule ran on real time.
	Wall     bool
	Verdicts map[checker.Property]checker.Verdict
	Digest   string
}

// AsSaved returns f's schedule, on the runtime that gave its digest. A file with a digest names any but the stock one.
func (f File) AsSaved() schedule.Schedule {
	s := f.Schedule
	if f.Digest != "" && !f.Wall && !slices.ContainsFunc(s.Faults, schedule.NeedsPatch) {
		s.Runtime = cmp.Or(s.Runtime, schedule.Stock)
	}
	return s
}

// An Origin is the seed of a search and the number of one of its cases, from 1.
type Origin struct {
	Seed uint64
	Case int
}

// A document is the file format: a File's keys, in the order in which they are written.
type document struct {
	Version      count                `yaml:"version"`
	Protocol     string               `yaml:"protocol,omitempty"`
	Topology     string               `yaml:"topology,omitempty"`
	ServerConfig []string             `yaml:"server-config,omitempty"`
	Seed         seed                 `yaml:"seed,omitempty"`
	Clients      count                `yaml:"clients,omitempty"`
	Names        []string             `yaml:"names,omitempty,flow"`
	Workers      count                `yaml:"workers,omitempty"`
	Locks        []string             `yaml:"locks,omitempty,flow"`
	Workload     string               `yaml:"workload,omitempty"`
	Cluster      flag                 `yaml:"cluster,omitempty"`
	TTL          length               `yaml:"ttl,omitempty"`
	TTLs         []length             `yaml:"ttls,omitempty,flow"`
	Rounds       count                `yaml:"rounds,omitempty"`
	Work         length               `yaml:"work,omitempty"`
	Think        length               `yaml:"think,omitempty"`
	Patience     length               `yaml:"patience,omitempty"`
	Vary         flag                 `yaml:"vary,omitempty"`
	Together     flag                 `yaml:"together,omitempty"`
	NoRenew      negated              `yaml:"renew,omitempty"`
	Recheck      flag                 `yaml:"recheck,omitempty"`
	Reenter      flag                 `yaml:"reenter,omitempty"`
	Shared       flag                 `yaml:"shared,omitempty"`
	Linger       flag                 `yaml:"linger,omitempty"`
	OnWake       schedule.WakePolicy  `yaml:"on-wake,omitempty"`
	OnError      schedule.ErrorPolicy `yaml:"on-error,omitempty"`
	Faults       []fault              `yaml:"faults,omitempty"`
	Found        origin               `yaml:"found,omitempty,flow"`
	Runtime      schedule.Runtime     `yaml:"runtime,omitempty"`
	Wall         clock                `yaml:"clock,omitempty"`
	Verdicts     verdicts             `yaml:"verdicts,omitempty"`
	Digest       string               `yaml:"digest,omitempty"`
}

type fault struct {
	Kind    schedule.Kind   `yaml:"kind,omitempty"`
	Client  string          `yaml:"client,omitempty"`
	At      schedule.Anchor `yaml:"at,omitempty"`
	Round   count           `yaml:"round,omitempty"`
	Visit   count           `yaml:"visit,omitempty"`
	After   duration        `yaml:"after,omitempty"`
	Message count           `yaml:"message,omitempty"`
	Point   count           `yaml:"point,omitempty"`
	For     length          `yaml:"for,omitempty"`
	By      length          `yaml:"by,omitempty"`
	Drift   rate            `yaml:"drift,omitempty"`
	Zone    zone            `yaml:"zone,omitempty"`
	Mode    schedule.Mode   `yaml:"mode,omitempty"`
	Servers []index         `yaml:"servers,omitempty"`
	Members []string        `yaml:"members,omitempty"`
	Link    schedule.Link   `yaml:"link,omitempty"`
}

type origin struct {
	Seed seed  `yaml:"seed,omitempty"`
	Case count `yaml:"case,omitempty"`
}

type verdicts map[checker.Property]verdict

// leastVersion is the oldest version of the format that can hold f.
func leastVersion(f File) count {
	s, v := f.Schedule, f.Verdicts
	cancelsWork := func(f schedule.Fault) bool { return f.Kind == schedule.Cancel && f.At == schedule.AtWork }
	newVerdict := cmp.Or(v[checker.Notice], v[checker.Retention], v[checker.Handover]) != ""
	needsFourth := func(f schedule.Fault) bool {
		return f.Visit > 1 || slices.Contains(schedule.HealthyServerKinds(), f.Kind)
	}
	needsFifth := func(f schedule.Fault) bool { return f.Kind == schedule.Evict || f.Members != nil }
	if s.Topology != "" || s.ServerConfig != nil || slices.ContainsFunc(s.Faults, needsFifth) {
		return 5
	}
	if slices.ContainsFunc(s.Faults, needsFourth) {
		return 4
	}
	if s.Runtime != "" || slices.ContainsFunc(s.Faults, schedule.NeedsPatch) {
		return 3
	}
	if s.TTLs != nil || s.Linger || s.OnWake != "" || newVerdict || slices.ContainsFunc(s.Faults, cancelsWork) {
		return 2
	}
	return 1
}

func documentOf(f File) document {
	s := f.Schedule
	d := document{
		Version: leastVersion(f), Protocol: f.Protocol, Topology: s.Topology, ServerConfig: s.ServerConfig,
		Seed: seed(s.Seed), Clients: count(s.Clients), Names: s.Names, Workers: count(s.Workers), Locks: s.Locks,
		Workload: s.Workload, Cluster: flag(s.Cluster), TTL: length(s.TTL), Rounds: count(s.Rounds),
		Work: length(s.Work), Think: length(s.Think), Patience: length(s.Patience),
		Vary: flag(s.Vary), Together: flag(s.Together), NoRenew: negated(s.NoRenew),
		Recheck: flag(s.Recheck), Reenter: flag(s.Reenter), Shared: flag(s.Shared), OnError: s.OnError,
		TTLs: convertInts[length](s.TTLs), Linger: flag(s.Linger), OnWake: s.OnWake, Runtime: s.Runtime,
		Found: origin{seed(f.Found.Seed), count(f.Found.Case)}, Wall: clock(f.Wall),
		Verdicts: convertVerdicts[verdict](f.Verdicts), Digest: f.Digest,
	}
	for _, f := range s.Faults {
		d.Faults = append(d.Faults, fault{
			Kind: f.Kind, Client: f.Client, At: f.At, Round: count(f.Round), After: duration(f.After), Message: count(f.Message),
			For: length(f.For), By: length(f.By), Drift: rate(f.Drift), Point: count(f.Point), Zone: zone(f.Zone),
			Mode: f.Mode, Servers: convertInts[index](f.Servers), Link: f.Link, Visit: count(f.Visit), Members: f.Members,
		})
	}
	return d
}

func (d document) file() File {
	s := schedule.Schedule{
		Topology: d.Topology, ServerConfig: d.ServerConfig,
		Seed: uint64(d.Seed), Clients: int(d.Clients), Names: d.Names, Workers: int(d.Workers), Locks: d.Locks,
		Workload: d.Workload, Cluster: bool(d.Cluster), TTL: time.Duration(d.TTL), Rounds: int(d.Rounds),
		Work: time.Duration(d.Work), Think: time.Duration(d.Think), Patience: time.Duration(d.Patience),
		Vary: bool(d.Vary), Together: bool(d.Together), NoRenew: bool(d.NoRenew),
		Recheck: bool(d.Recheck), Reenter: bool(d.Reenter), Shared: bool(d.Shared), OnError: d.OnError,
		TTLs: convertInts[time.Duration](d.TTLs), Linger: bool(d.Linger), OnWake: d.OnWake, Runtime: schedule.Runtime(strings.ToLower(string(d.Runtime))),
	}
	for _, f := range d.Faults {
		s.Faults = append(s.Faults, f.scheduled())
	}
	return File{
		Protocol: d.Protocol, Schedule: s, Found: Origin{uint64(d.Found.Seed), int(d.Found.Case)}, Wall: bool(d.Wall),
		Verdicts: convertVerdicts[checker.Verdict](d.Verdicts), Digest: d.Digest,
	}
}

func (f fault) scheduled() schedule.Fault {
	// "at: 12s" is short for twelve seconds after the start.
	after, err := ParseDuration(string(f.At))
	if err == nil {
		f.At = schedule.AtStart
		f.After += duration(after)
	}
	return schedule.Fault{
		Kind: f.Kind, Client: f.Client, At: f.At, Round: int(f.Round), After: time.Duration(f.After), Message: int(f.Message),
		For: time.Duration(f.For), By: time.Duration(f.By), Drift: float64(f.Drift), Point: int(f.Point), Zone: time.Duration(f.Zone),
		Mode: f.Mode, Servers: convertInts[int](f.Servers), Link: f.Link, Visit: int(f.Visit), Members: f.Members,
	}
}

func convertInts[To, From ~int | ~int64](from []From) []To {
	var to []To
	for _, n := range from {
		to = append(to, To(n))
	}
	return to
}

func convertVerdicts[To, From ~string](from map[checker.Property]From) map[checker.Property]To {
	if from == nil {
		return nil
	}
	to := map[checker.Property]To{}
	for property, v := range from {
		to[property] = To(v)
	}
	return to
}
