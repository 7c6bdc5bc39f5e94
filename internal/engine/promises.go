package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// DefaultPromises returns what a lock promises unless it says otherwise.
func DefaultPromises(fenced bool) map[checker.Property][]schedule.Kind {
	client := schedule.ClientKinds()
	promises := map[checker.Property][]schedule.Kind{
		checker.Exclusion: {}, checker.Data: {},
		checker.Lease: client, checker.Token: client, checker.Progress: client,
	}
	if fenced {
		promises[checker.Data] = client
	}
	return promises
}

// Promised reports whether p promises a property when the given kinds have fired.
func (p Protocol) Promised(property checker.Property, fired []schedule.Kind) bool {
	kinds := p.Promises[property]
	return kinds != nil && schedule.Within(fired, kinds)
}

// Broke reports whether a finding breaks one of p's promises. A server's clock
// jump can spoil the joint order of tokens and leases, so that counts only
// where the lease is promised too.
func (p Protocol) Broke(f checker.Finding, fired []schedule.Kind) bool {
	return p.Promised(f.Property, fired) && (!f.Joint || p.Promised(checker.Lease, fired))
}

func (p Protocol) validatePromises() error {
	for _, property := range slices.Sorted(maps.Keys(p.Promises)) {
		if !slices.Contains(checker.Properties(), property) {
			return fmt.Errorf("the protocol promises %q, which is not a property", property)
		}
		for _, kind := range p.Promises[property] {
			if !slices.Contains(schedule.Kinds(), kind) {
				return fmt.Errorf("the protocol promises %s under %q, which is not a kind of fault", property, kind)
			}
		}
	}
	return nil
}
