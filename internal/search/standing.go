package search

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// A Standing is what a run shows of one property, in the light of the lock's
// promises. Its value is its name in JSON.
type Standing string

// The standings. A property has the first of them that applies.
const (
	Broken        Standing = "broken"     // a promise was broken, which fails the run
	Accepted      Standing = "accepted"   // a promise was broken in a way that the user knows of
	Unexamined    Standing = "unexamined" // a promise was broken, perhaps in a way that the user knows of
	Pitfall       Standing = "pitfall"    // it broke outside its promise, in a case that broke no promise
	Damage        Standing = "damage"     // it broke outside its promise, in a case that broke another promise
	Unknown       Standing = "unknown"    // too little was checked to say
	NotApplicable Standing = "n/a"        // there was nothing to check
	Kept          Standing = "kept"       // it never broke, and a case inside its promise checked it
	Held          Standing = "held"       // it never broke, but no case inside a promise is known to have checked it
)

// Standings are what a run shows of every property.
type Standings struct {
	Of map[checker.Property]Standing
	// Except has the kinds of fault that fired, and that would have reached the lock on the patched runtime.
	Except []schedule.Kind
	// keptToo has the pitfalls whose promises were kept: each broke only outside its promise.
	keptToo []checker.Property
}

// With returns the properties that have a standing, in their usual order. Those with
// Kept include each pitfall whose promise was kept.
func (s Standings) With(standing Standing) (properties []checker.Property) {
	for _, property := range checker.Properties() {
		keptToo := standing == Kept && slices.Contains(s.keptToo, property)
		if s.Of[property] == standing || keptToo {
			properties = append(properties, property)
		}
	}
	return properties
}

// Only returns the standings of one property.
func (s Standings) Only(property checker.Property) Standings {
	only := Standings{Of: map[checker.Property]Standing{property: s.Of[property]}, Except: s.Except}
	if slices.Contains(s.keptToo, property) {
		only.keptToo = []checker.Property{property}
	}
	return only
}

// Standings returns what r shows of every property. A result that could not decide
// calls no promise kept.
func (r Result) Standings() Standings {
	s := Standings{Of: map[checker.Property]Standing{}}
	if r.Unpatched != nil {
		s.Except = r.Unreached()
	}
	for property, verdict := range r.Verdicts() {
		kept := r.Tally.Kept[property] > 0 && r.Undecided == nil
		switch {
		case verdict == checker.Broken:
			s.Of[property] = r.standingOfBreak(property)
		case verdict == checker.Unknown:
			s.Of[property] = Unknown
		case verdict == checker.NotApplicable:
			s.Of[property] = NotApplicable
		case kept:
			s.Of[property] = Kept
		default:
			s.Of[property] = Held
		}
		if kept && s.Of[property] == Pitfall {
			s.keptToo = append(s.keptToo, property)
		}
	}
	return s
}

// standingOfBreak returns the standing of a property that broke.
func (r Result) standingOfBreak(property checker.Property) Standing {
	found := func(s Standing) bool {
		return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Breaks(property) && f.Standing() == s })
	}
	seen := func(s Standing) bool {
		return slices.ContainsFunc(r.Tally.Violations, func(v Violation) bool { return v.Property == property && v.standing() == s })
	}
	onlyDamage := seen(Damage) && !seen(Pitfall)
	switch {
	case r.Fails(property):
		return Broken
	case found(Accepted):
		return Accepted
	case seen(Broken):
		return Unexamined
	case found(Pitfall):
		return Pitfall
	case found(Damage) || onlyDamage:
		return Damage
	}
	return Pitfall
}

// Standing is Broken, Accepted, Damage or Pitfall.
func (f *Finding) Standing() Standing {
	if f.Accepted {
		return Accepted
	}
	return Violation{Promised: f.Promised, Damage: len(f.FollowsFrom) > 0}.standing()
}

// standing is Broken, Damage or Pitfall. Only a finding can be accepted.
func (v Violation) standing() Standing {
	switch {
	case v.Promised:
		return Broken
	case v.Damage:
		return Damage
	}
	return Pitfall
}

// brokenPromises returns the properties whose promises c broke.
func (c Case) brokenPromises(p Protocol) (broken []checker.Property) {
	for _, f := range c.Check.Findings {
		if p.Broke(f, c.Fired) {
			broken = append(broken, f.Property)
		}
	}
	return broken
}

// standingOfBreak returns Broken, Damage or Pitfall, for a property that c broke.
func (c Case) standingOfBreak(p Protocol, property checker.Property) Standing {
	broken := c.brokenPromises(p)
	switch {
	case slices.Contains(broken, property):
		return Broken
	case len(broken) > 0:
		return Damage
	}
	return Pitfall
}

// accepted reports whether c's break of a property is known by its symptom, or
// because it follows from another break in c that is.
func (c Case) accepted(property checker.Property, accept []string) bool {
	cause := Violation{Property: followsFrom[property], Kinds: c.Fired}
	knownCause := c.broke(cause.Property) && slices.ContainsFunc(accept, cause.mayShrinkTo)
	return knownCause || among(Symptom(property, c.Fired), accept)
}

// judge sets those of f's fields that depend on p's promises and on the accepted ids.
func (f *Finding) judge(p Protocol, accept []string) {
	c := Case{Check: f.check}
	c.Fired = f.Faults
	byID := f.Promised && among(f.ID(), accept)
	f.AcceptedBySymptom = f.Promised && !byID && c.accepted(f.Property, accept)
	f.Accepted = byID || f.AcceptedBySymptom
	if !f.Promised {
		f.FollowsFrom = c.brokenPromises(p)
	}
	alone := Result{State: State{Tally: tallyOf(p, 1, c)}, Findings: []*Finding{f}}
	for _, v := range alone.Tally.Violations {
		if v.Promised && v.Property != f.Property {
			v.Cause = f.causes[v.Property]
			known := slices.ContainsFunc(accept, v.mayShrinkTo) || c.accepted(v.Property, accept)
			other := &Finding{Finding: checker.Finding{Property: v.Property}, Promised: true, Accepted: known}
			alone.Findings = append(alone.Findings, other)
		}
	}
	if s, err := p.Fit(f.Seed.Schedule); err == nil {
		_ = alone.noteSingleWorker(s) // there is no error, since something broke
	}
	f.Standings = alone.Standings()
}
