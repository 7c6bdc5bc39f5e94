package schedule

import (
	"iter"
	"reflect"
	"slices"
	"time"
)

// Fewer yields the resolved schedule s with each of its faults left out in turn.
func Fewer(s Schedule) iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		for i := range slices.Backward(s.Faults) {
			fewer := Clone(s)
			fewer.Faults = slices.Delete(fewer.Faults, i, i+1)
			if !yield(fewer) {
				return
			}
		}
	}
}

// Simpler yields resolved variants of the resolved schedule s, the largest changes
// first. Each is a step toward the defaults, so a series of them ends.
func Simpler(s Schedule) iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		for _, edit := range slices.Concat(sizeEdits(s), faultEdits(s), optionEdits(s), loneFaultEdits(s)) {
			edited := Clone(s)
			edit(&edited)
			simpler, err := Resolve(edited)
			if err != nil || reflect.DeepEqual(simpler, s) {
				continue
			}
			if !yield(simpler) {
				return
			}
		}
	}
}

// An edit simplifies a copy of a schedule. It may change nothing, or make the copy invalid.
type edit func(*Schedule)

// defaultOptions resets all the client options and the names at once.
func defaultOptions(s *Schedule) {
	*s = Schedule{
		Clients: s.Clients, Names: s.Names, Workload: s.Workload, Cluster: s.Cluster,
		TTL: s.TTL, TTLs: s.TTLs, Rounds: s.Rounds, Work: s.Work, Faults: s.Faults, Runtime: s.Runtime,
		Topology: s.Topology, ServerConfig: s.ServerConfig,
	}
	useDefaultNames(s)
}

// sizeEdits remove rounds, clients and client options, which makes every later run cheaper.
func sizeEdits(s Schedule) []edit {
	edits := []edit{defaultOptions}
	for _, rounds := range []int{1, 2, s.Rounds / 2, s.Rounds - 1} {
		if rounds >= 1 && rounds < s.Rounds {
			edits = append(edits, func(c *Schedule) {
				c.Rounds = rounds
				for i := range c.Faults {
					c.Faults[i].Round = max(1, c.Faults[i].Round-(s.Rounds-rounds))
				}
			})
		}
	}
	if s.Clients > 2 {
		for i := range slices.Backward(s.Names) {
			edits = append(edits, func(c *Schedule) { dropClient(c, i) })
		}
	}
	if len(s.Faults) > 0 && s.Faults[0].Client != "" {
		// A break is often simplest to show when the faulty client starts first or second.
		for to := range slices.Index(s.Names, s.Faults[0].Client) {
			edits = append(edits, func(c *Schedule) { swapClients(c, s.Faults[0].Client, s.Names[to]) })
		}
	}
	for c := range Fewer(s) {
		edits = append(edits, func(to *Schedule) { *to = c })
	}
	return edits
}

// optionEdits move one option at a time toward its default.
func optionEdits(s Schedule) []edit {
	return []edit{
		func(c *Schedule) { c.Work = 0 },
		func(c *Schedule) { c.TTLs = nil },
		func(c *Schedule) { setTTL(c, defaultTTL) },
		func(c *Schedule) { c.Workers = max(1, s.Workers-1) },
		useDefaultNames,
		func(c *Schedule) { c.Locks = nil },
		func(c *Schedule) { c.Cluster = false },
		func(c *Schedule) { c.Vary = false },
		func(c *Schedule) { c.Together = false },
		func(c *Schedule) { c.NoRenew = false },
		func(c *Schedule) { c.Recheck = false },
		func(c *Schedule) { c.Reenter = false },
		func(c *Schedule) { c.Shared = false },
		func(c *Schedule) { c.Linger = false },
		func(c *Schedule) { c.OnWake = "" },
		func(c *Schedule) { c.OnError = "" },
		func(c *Schedule) { c.Patience = 0 },
		func(c *Schedule) { c.Think = 0 },
		func(c *Schedule) { c.Seed = 0 },
	}
}

// faultEdits move one part of one fault at a time toward its default.
func faultEdits(s Schedule) []edit {
	var edits []edit
	for i, f := range s.Faults {
		change := func(e func(*Fault)) { edits = append(edits, func(c *Schedule) { e(&c.Faults[i]) }) }
		change(func(f *Fault) { f.Round = 1 })
		change(func(f *Fault) { f.At, f.After, f.Message, f.Point, f.Link, f.Visit = "", 0, 0, 0, "", 0 })
		change(func(f *Fault) { f.For = 0 })
		change(func(f *Fault) { f.For = (f.For + time.Second - 1).Truncate(time.Second) })
		change(func(f *Fault) { f.Visit = 1 })
		change(func(f *Fault) { f.After = 0 })
		change(func(f *Fault) { f.Message = 0 })
		change(func(f *Fault) { f.Point = 0 })
		change(func(f *Fault) { f.Mode = "" })
		change(func(f *Fault) { f.Members = nil })
		change(func(f *Fault) { f.By, f.Drift, f.Zone = 0, 0, 0 })
		if len(f.Servers) > 1 {
			for j := range f.Servers {
				change(func(f *Fault) { f.Servers = slices.Delete(f.Servers, j, j+1) })
			}
		}
	}
	return edits
}

// loneFaultEdits replace all the faults with one of them, at its default length.
// Several short faults often do only what one long fault would.
func loneFaultEdits(s Schedule) []edit {
	if len(s.Faults) < 2 {
		return nil
	}
	var edits []edit
	for _, f := range s.Faults {
		if !shapes[f.Kind].lasts && !shapes[f.Kind].steps {
			continue
		}
		for _, at := range []Anchor{f.At, AtBeforeWrite, AtGrant} {
			lone := Fault{Kind: f.Kind, Client: f.Client, At: at, Mode: f.Mode, Servers: f.Servers}
			edits = append(edits, func(c *Schedule) { c.Faults = []Fault{lone} })
		}
	}
	return edits
}

// setTTL changes the TTL, and with it every length that is not a default or tiny.
func setTTL(s *Schedule, ttl time.Duration) {
	plain, _ := Resolve(Schedule{TTL: s.TTL})
	scale := func(d *time.Duration, byDefault time.Duration) {
		if *d == byDefault {
			*d = 0
		} else if d.Abs() > 4*Stagger {
			*d = time.Duration(float64(*d) * float64(ttl) / float64(plain.TTL)).Round(time.Millisecond)
		}
	}
	scale(&s.Work, plain.Work)
	scale(&s.Think, plain.Think)
	scale(&s.Patience, plain.Patience)
	for i := range s.Faults {
		f := &s.Faults[i]
		scale(&f.For, 0)
		scale(&f.After, 0)
		scale(&f.By, 0)
	}
	for i := range s.TTLs {
		scale(&s.TTLs[i], 0)
		s.TTLs[i] = max(s.TTLs[i].Round(time.Second), time.Second)
	}
	s.TTL = ttl
}

// useDefaultNames renames the clients A, B, C and so on, in the faults too.
func useDefaultNames(s *Schedule) {
	var names []string
	for i := range s.Clients {
		names = append(names, defaultName(i))
	}
	for i, f := range s.Faults {
		client := slices.Index(s.Names, f.Client)
		if client >= 0 {
			s.Faults[i].Client = names[client]
		}
	}
	s.Names = names
}

func hasDefaultNames(s Schedule) bool {
	for i, name := range s.Names {
		if name != defaultName(i) {
			return false
		}
	}
	return true
}

// dropClient removes client i, unless a fault names it.
func dropClient(s *Schedule, i int) {
	if slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Client == s.Names[i] }) {
		return
	}
	relabel := hasDefaultNames(*s)
	s.Names = slices.Delete(s.Names, i, i+1)
	if s.TTLs != nil {
		s.TTLs = slices.Delete(s.TTLs, i, i+1)
	}
	s.Clients--
	if relabel {
		useDefaultNames(s)
	}
}

// swapClients gives the faults and the TTL of client a to client b, and those of b to a.
func swapClients(s *Schedule, a, b string) {
	if s.TTLs != nil {
		i, j := slices.Index(s.Names, a), slices.Index(s.Names, b)
		s.TTLs[i], s.TTLs[j] = s.TTLs[j], s.TTLs[i]
	}
	for i, f := range s.Faults {
		switch f.Client {
		case a:
			s.Faults[i].Client = b
		case b:
			s.Faults[i].Client = a
		}
	}
}
