package search

import (
	"cmp"
	"maps"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// A findingSet has one finding for each id of a broken promise, and one for each property that broke otherwise.
type findingSet map[string]*Finding

func keyOf(f *Finding) string {
	if f.Promised {
		return f.ID()
	}
	return string(f.Property)
}

// add adds a finding that has been judged, and reports whether it is now the one that its key has.
func (set findingSet) add(f *Finding) bool {
	kept := set[keyOf(f)]
	if kept == nil {
		set[keyOf(f)] = f
		return true
	}
	if !f.merit().beats(kept.merit()) {
		kept.alsoBreaks(f.Also...)
		kept.alsoBreaks(f.Property)
		return false
	}
	f.alsoBreaks(kept.Also...)
	f.alsoBreaks(kept.Property)
	set[keyOf(f)] = f
	return true
}

// A merit is what decides between two findings that have one key.
type merit struct {
	standing Standing
	// ofDeployment marks a pitfall that comes of the user's own settings or topology.
	ofDeployment bool
	faults       int
	property     checker.Property
}

func (f *Finding) merit() merit {
	return merit{f.Standing(), !f.Promised && isOfDeployment(f.Faults, f.Seed.Schedule.Topology), len(f.Faults), f.Property}
}

// isOfDeployment reports whether some kinds of fault have one that only a user's deployment gives.
func isOfDeployment(kinds []schedule.Kind, topology string) bool {
	failsOver := topology != "" && slices.Contains(kinds, schedule.Failover)
	return failsOver || slices.Contains(kinds, schedule.Evict)
}

// beats reports whether a finding should replace the one that is kept under its key. One that fails
// does if that one is accepted, and any pitfall does if that one is damage, since the pitfall will
// remain when the bug has been mended. Between equals one of the deployment does, which is what its user is asking about, and then the one with fewer faults.
func (m merit) beats(kept merit) bool {
	if m.standing != kept.standing {
		return m.standing == Broken || m.standing == Pitfall
	}
	if m.ofDeployment != kept.ofDeployment {
		return m.ofDeployment
	}
	return cmp.Or(cmp.Compare(m.faults, kept.faults), compareWitnesses(m.property, kept.property)) < 0
}

// list returns the findings in order. Each is said to break whatever its cause broke in one of violations.
func (set findingSet) list(violations []Violation) []*Finding {
	for _, v := range violations {
		f := set[v.Cause]
		if f != nil {
			f.alsoBreaks(v.Property)
		}
	}
	return sortFindings(slices.Collect(maps.Values(set)))
}
