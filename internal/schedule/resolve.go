package schedule

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/locksim/locksim/internal/schedule/workload"
)

// The limits of a schedule.
const (
	MaxClients = 100
	MaxPermits = 16
	maxWorkers = 8
	maxLocks   = 16
	maxRounds  = 10_000
	maxHolds   = 100_000 // rounds of all workers together
	maxFaults  = 1000
	maxVisit   = 1_000_000
	MaxMessage = 1000
	maxPoint   = 1_000_000
	maxName    = 100
	minTTL     = 100 * time.Millisecond
	maxTime    = 24 * time.Hour // of any one duration, and of a case
)

const defaultTTL = 30 * time.Second

// The names of the nodes that the engine adds.
const (
	ProbeName = "probe"
	SetupName = "setup"
)

// ProbeNames returns the names of the probe's nodes: one for each of the lock's permits.
func ProbeNames(permits int) []string {
	names := []string{ProbeName}
	for n := 2; n <= permits; n++ {
		names = append(names, fmt.Sprint(ProbeName, "-", n))
	}
	return names
}

// defaultName is the default name of node i: A to Z, then AA.
func defaultName(i int) string {
	if i < 26 {
		return string(rune('A' + i))
	}
	return defaultName(i/26-1) + defaultName(i%26)
}

// Resolve returns s with every default filled in, or an *Error.
func Resolve(s Schedule) (Schedule, error) {
	s = Clone(s)
	var c validator
	resolveOptions(&c, &s)
	if c.err != nil {
		return s, c.err
	}
	resolveNames(&c, &s)
	for i := range s.Faults {
		c.fault = i + 1
		resolveFault(&c, &s.Faults[i], s)
		s.Cluster = s.Cluster || s.Faults[i].Kind == Failover
	}
	if c.err != nil {
		return s, c.err
	}
	if Horizon(s) > maxTime {
		err := fmt.Errorf("with its faults the case could last %v, and the limit is %v", Horizon(s), maxTime)
		return s, &Error{Field: "rounds", Err: err}
	}
	return s, nil
}

func resolveOptions(c *validator, s *Schedule) {
	s.Clients = cmp.Or(s.Clients, len(s.Names), len(s.TTLs), 2)
	s.Workers = cmp.Or(s.Workers, 1)
	s.Rounds = cmp.Or(s.Rounds, 1)
	resolveTTLs(c, s)
	s.Work = cmp.Or(s.Work, min(200*time.Millisecond, s.TTL/10))
	s.Think = cmp.Or(s.Think, 100*time.Millisecond)
	s.Patience = cmp.Or(s.Patience, 5*s.TTL)
	inRange(c, "clients", s.Clients, 1, MaxClients)
	inRange(c, "workers", s.Workers, 1, maxWorkers)
	inRange(c, "rounds", s.Rounds, 1, maxRounds)
	inRange(c, "work", s.Work, 0, maxTime)
	inRange(c, "think", s.Think, 0, maxTime)
	inRange(c, "patience", s.Patience, time.Millisecond, maxTime)
	inRange(c, "faults", len(s.Faults), 0, maxFaults)
	inRange(c, "locks", len(s.Locks), 0, maxLocks)
	oneOf(c, "workload", &s.Workload, workload.Names())
	if s.Topology != "" {
		oneOf(c, "topology", &s.Topology, Topologies)
	}
	oneOf(c, "on-error", &s.OnError, ErrorPolicies)
	oneOf(c, "on-wake", &s.OnWake, WakePolicies)
	if s.Runtime != "" {
		oneOf(c, "runtime", &s.Runtime, []Runtime{Patched, Stock})
	}
	c.refuse("runtime", s.Runtime == Stock && slices.ContainsFunc(s.Faults, NeedsPatch), "a point or a zone needs the patched one")
	if len(s.Names) > 0 && len(s.Names) != s.Clients {
		c.add("names", fmt.Errorf("%d names for %d clients", len(s.Names), s.Clients))
	}
	if s.Clients*s.Workers*s.Rounds > maxHolds {
		c.add("rounds", fmt.Errorf("the workers would take the lock more than %d times", maxHolds))
	}
}

// resolveTTLs leaves TTLs nil unless some node's differs from TTL.
func resolveTTLs(c *validator, s *Schedule) {
	for _, ttl := range s.TTLs {
		inRange(c, "ttls", ttl, minTTL, time.Hour)
	}
	if len(s.TTLs) > 0 {
		s.TTL = cmp.Or(s.TTL, slices.Max(s.TTLs))
	}
	s.TTL = cmp.Or(s.TTL, defaultTTL)
	inRange(c, "ttl", s.TTL, minTTL, time.Hour)
	if len(s.TTLs) > 0 && len(s.TTLs) != s.Clients {
		c.add("ttls", fmt.Errorf("%d TTLs for %d clients", len(s.TTLs), s.Clients))
	}
	if !slices.ContainsFunc(s.TTLs, func(ttl time.Duration) bool { return ttl != s.TTL }) {
		s.TTLs = nil
	}
}

func resolveNames(c *validator, s *Schedule) {
	for i := len(s.Names); i < s.Clients; i++ {
		s.Names = append(s.Names, defaultName(i))
	}
	if len(s.Locks) == 0 {
		s.Locks = workload.Locks(s.Workload)[:1]
	}
	c.add("names", checkNames(slices.Concat([]string{ProbeName, SetupName}, s.Names)))
	c.add("locks", checkNames(s.Locks))
}

func checkNames(names []string) error {
	for i, name := range names {
		switch {
		case name == "" || len(name) > maxName:
			return fmt.Errorf("a name must have 1 to %d bytes", maxName)
		case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
			return fmt.Errorf("%q has a character that does not print", name)
		case slices.Contains(names[:i], name):
			return fmt.Errorf("%q is already taken", name)
		}
	}
	return nil
}

func resolveFault(c *validator, f *Fault, s Schedule) {
	c.refuse("kind", f.Kind == "", "it is missing")
	oneOf(c, "kind", &f.Kind, Kinds())
	if c.err != nil {
		return
	}
	shape := shapes[f.Kind]
	resolveTrigger(c, f, shape, s)
	resolveEffect(c, f, shape, s.TTL)
	if needsRequest(*f) {
		f.Message = max(f.Message, 1)
	}
	resolveTarget(c, f, shape)
}

// resolveTrigger resolves the fields that say when f strikes.
func resolveTrigger(c *validator, f *Fault, shape shape, s Schedule) {
	if shape.server && f.Client == "" {
		f.At = cmp.Or(f.At, AtStart)
	}
	f.At = cmp.Or(f.At, shape.anchors[0])
	oneOf(c, "at", &f.At, Anchors)
	switch f.Kind {
	case Overrun:
		c.refuse("at", f.At != AtWork || f.After != 0, "an overrun can only be at work")
	case Cancel:
		hasContext := IsCall(f.At) && f.At != AtOpen
		c.refuse("at", !hasContext && f.At != AtWork, "a cancel needs a call that has a context, or the work")
	}
	if f.Client == "" {
		c.refuse("client", !shape.server || f.At != AtStart || f.Message > 0, "it is missing")
	} else {
		oneOf(c, "client", &f.Client, s.Names)
	}
	f.Round = cmp.Or(f.Round, 1)
	inRange(c, "round", f.Round, 1, s.Rounds)
	f.Visit = cmp.Or(f.Visit, 1)
	inRange(c, "visit", f.Visit, 1, maxVisit)
	c.refuse("visit", f.Visit > 1 && f.At == AtStart, "a case has only one start")
	inRange(c, "after", f.After, 0, maxTime)
	inRange(c, "message", f.Message, 0, MaxMessage)
	c.unused("message", f.Message > 0 && f.Kind == Overrun, f.Kind)
	inRange(c, "point", f.Point, 0, maxPoint)
	c.unused("point", f.Point > 0 && f.Kind != Pause, f.Kind)
	c.refuse("point", f.Point > 0 && f.Message > 0, "a pause waits for a message or for a point, and not for both")
}

// resolveEffect resolves the fields that say what f does, and for how long.
func resolveEffect(c *validator, f *Fault, shape shape, ttl time.Duration) {
	c.unused("for", f.For != 0 && !shape.lasts, f.Kind)
	c.unused("by", f.By != 0 && !shape.steps, f.Kind)
	c.unused("drift", f.Drift != 0 && f.Kind != Skew, f.Kind)
	c.unused("zone", f.Zone != 0 && f.Kind != Skew, f.Kind)
	c.unused("mode", f.Mode != "" && shape.modes == nil, f.Kind)
	c.unused("link", f.Link != "" && shape.server, f.Kind)
	if shape.lasts {
		f.For = cmp.Or(f.For, ttl*3/2)
	}
	if shape.steps && f.Drift == 0 && f.Zone == 0 {
		f.By = cmp.Or(f.By, ttl*3/2)
	}
	inRange(c, "for", f.For, 0, maxTime)
	inRange(c, "by", f.By, -maxTime, maxTime)
	inRange(c, "drift", f.Drift, -1, 10)
	inRange(c, "zone", f.Zone, -12*time.Hour, 14*time.Hour)
	c.refuse("zone", f.Zone%(15*time.Minute) != 0, "it must be a multiple of 15 minutes")
	if shape.modes != nil {
		oneOf(c, "mode", &f.Mode, shape.modes)
	}
}

// resolveTarget resolves the servers and the link that f strikes.
func resolveTarget(c *validator, f *Fault, shape shape) {
	for _, server := range f.Servers {
		inRange(c, "servers", server, 0, math.MaxInt8)
	}
	slices.Sort(f.Servers)
	f.Servers = slices.Compact(f.Servers)
	c.unused("members", len(f.Members) > 0 && !shape.server && f.Kind != Partition, f.Kind)
	if shape.server {
		if len(f.Servers) == 0 {
			f.Servers = []int{0}
		}
		return
	}
	if CallsResource(f.At) {
		f.Link = cmp.Or(f.Link, ResourceLink)
	}
	oneOf(c, "link", &f.Link, []Link{LockLink, ResourceLink})
	c.unused("servers", len(f.Servers) > 0 && !shape.link, f.Kind)
}
