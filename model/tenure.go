package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Notice wants what a lock tells a running holder to be true. Once another client has
// been granted the lock, the old holder's checks may succeed only for a grace: 2 s, or
// half a TTL if that is less.
//
//	A acquire at 0 ttl 30   B acquire at 31 ttl 30   A check at 32   A check at 33 no
//	=> notice ok
//
//	A acquire at 0 ttl 30   B acquire at 31 ttl 30   A check at 45
//	=> notice broken, lease ok
//
// Of two grants whose calls overlap, either may have come first. Here A was answered
// last, and yet B is the rightful holder:
//
//	A acquire [0, 45] ttl 30   B acquire at 31 ttl 30   A check at 45 no   B check at 60
//	=> notice ok
func Notice(h history.History) (porcupine.Model, []porcupine.Operation) {
	return tenureModel(h, (*holds.Lock).NoticeTenures, "is told that it holds the lock, a grace later")
}

// Retention wants a healthy holder to keep a renewed hold until it releases, however long that takes.
//
//	A acquire at 0 ttl 30 renewed   A release at 100 done   B acquire at 101 ttl 30
//	=> retention ok
//
//	A acquire at 0 ttl 30 renewed   B acquire at 31 ttl 30   A release at 100 done
//	=> retention broken, lease ok
func Retention(h history.History) (porcupine.Model, []porcupine.Operation) {
	return tenureModel(h, (*holds.Lock).RetentionTenures, "must still hold the lock")
}

// tenureModel has a step for each grant, which may take effect at any time during its
// call, and one for the instant at which each tenure ends. kept describes the latter.
func tenureModel(h history.History, tenures func(*holds.Lock) []holds.Tenure, kept string) (porcupine.Model, []porcupine.Operation) {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		for _, t := range tenures(l) {
			acquire := &h.Ops[t.Hold.Acquire]
			ops.add(t.Hold.Acquire, input{Op: acquire, lock: l.Name}, acquire.Call, acquire.Return)
			if t.Loss != holds.None {
				loss := &h.Ops[t.Loss]
				ops.add(t.Loss, input{Op: loss, lock: l.Name, loss: true}, loss.Call, loss.Return)
			}
			end, index := max(t.Until, acquire.Call), t.Op
			if index == holds.None {
				index = t.Hold.Acquire
			}
			ops.add(index, input{Op: acquire, lock: l.Name, later: true}, end, end)
		}
	}
	describe := func(in *input) string {
		if in.later {
			return in.Client + " " + kept
		}
		return describeCall(in)
	}
	return build(tenants{}, describe), ops.numbered()
}

// tenants holds, sorted by grant, the holds that have had one of their two steps.
type tenants []tenant

type tenant struct {
	acquire *history.Op
	stage   stage
}

type stage int

const (
	holding    stage = iota
	superseded       // a conflicting grant has taken effect since its own
	excused          // its tenure was over before its grant took effect
)

func (s tenants) step(in *input) (tenants, bool) {
	if in.loss {
		return s, false
	}
	s = slices.Clone(s)
	if !in.later && s.holders() >= permits(in.Op) {
		for i, t := range s {
			bothShared := t.acquire.Shared && in.Shared
			if t.stage == holding && !bothShared {
				s[i].stage = superseded
			}
		}
	}
	at, found := slices.BinarySearchFunc(s, in.Grant, func(t tenant, grant string) int { return cmp.Compare(t.acquire.Grant, grant) })
	switch {
	case found && s[at].stage == superseded:
		return s, false
	case found:
		return slices.Delete(s, at, at+1), true
	case in.later:
		return slices.Insert(s, at, tenant{in.Op, excused}), true
	}
	return slices.Insert(s, at, tenant{in.Op, holding}), true
}

// holders counts the tenants that need a permit. A grant supersedes nobody while one is left. If none is, it supersedes
// them all, which comes to the same as any one: each has yet to take its second step.
func (s tenants) holders() (count int) {
	for _, t := range s {
		if t.stage == holding {
			count++
		}
	}
	return count
}

func (s tenants) equal(other tenants) bool { return slices.Equal(s, other) }

func (s tenants) String() string {
	var names []string
	for _, t := range s {
		switch t.stage {
		case holding:
			names = append(names, t.acquire.Client)
		case superseded:
			names = append(names, t.acquire.Client+" (who has lost it)")
		case excused:
		}
	}
	return "counted on by " + cmp.Or(strings.Join(names, ", "), "nobody")
}
