package search

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
)

// A Protocol is a lock that the engine can run, and what the lock promises.
type Protocol struct {
	engine.Protocol
	// Promises has, for each property, the kinds of fault that the lock claims to
	// survive. A nil list makes no claim, even for a case with no fault.
	Promises map[checker.Property][]schedule.Kind
}

// followsFrom has, for some properties, another whose break can break them too: a holder
// that is put out early is neither kept nor told, and a stuck lock is not handed over.
var followsFrom = map[checker.Property]checker.Property{
	checker.Notice: checker.Lease, checker.Retention: checker.Lease, checker.Handover: checker.Progress,
}

// Promises returns a lock's own promises, with the default for each property that they leave out.
// A default that follows from one of the lock's own has client kinds alone, so no new kind widens it.
func Promises(own map[checker.Property][]schedule.Kind, fenced bool) map[checker.Property][]schedule.Kind {
	usual := slices.Concat(schedule.ClientKinds(), schedule.HealthyServerKinds())
	promises := map[checker.Property][]schedule.Kind{
		checker.Exclusion: {}, checker.Data: {},
		checker.Lease: usual, checker.Token: usual, checker.Progress: usual,
		checker.Notice: usual, checker.Retention: {schedule.Overrun}, checker.Handover: usual,
	}
	if fenced {
		promises[checker.Data] = usual
	}
	maps.Copy(promises, own)
	// A default promises no more than the lock has promised of the property that it follows from.
	for property, cause := range followsFrom {
		_, said := own[property]
		written, causeSaid := own[cause]
		if causeSaid && !said {
			promises[property] = schedule.Among(written, schedule.Except(promises[property], schedule.HealthyServerKinds()))
		}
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
	if f.Joint && !p.Promised(checker.Lease, fired) {
		return false
	}
	return p.Promised(f.Property, fired)
}

// forSchedule returns p with s's deployment, where it has none of its own. It leaves a mistake in either for Validate and Fit to report.
func (p Protocol) forSchedule(s schedule.Schedule) Protocol {
	if p.Protocol.Validate() == nil {
		s = p.Stamp(s)
		p.Protocol, _ = p.Deploy(s.Topology, s.ServerConfig)
	}
	return p
}

// Fallback returns why p's cases run without the patched runtime although they could use it, or nil.
func (p Protocol) Fallback(wall bool) error {
	if wall || errors.Is(p.Unpatched, engine.ErrNeedsNoPatch) {
		return nil
	}
	return p.Unpatched
}

// Validate reports a mistake in p's declaration or in its promises.
func (p Protocol) Validate() error {
	if err := p.Protocol.Validate(); err != nil {
		return err
	}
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

// Servers names p's servers, with their releases and topologies. The error is a
// *driver.MissingError if one is not installed.
func Servers(p Protocol, wall bool) (string, error) {
	var names []string
	for _, server := range p.Servers {
		name, err := server.Find(wall)
		if err != nil {
			return "", err
		}
		topology := driver.DeploymentOf(server).Topology
		if topology != "" {
			name += " (" + topology + ")"
		}
		names = append(names, name)
	}
	return strings.Join(slices.Compact(names), ", "), nil
}
