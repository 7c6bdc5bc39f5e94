package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// Deploy returns p with a topology for each server that has any, and with settings: one text for all its servers, or one for each.
// Whatever is empty is left as it is. The error is a *schedule.Error, which names the field.
func (p Protocol) Deploy(topology string, configs []string) (Protocol, error) {
	hasTopologies := func(d driver.Driver) bool { return len(d.Traits().Topologies) > 0 }
	isOther := func(d driver.Driver) bool { return d.Name() != p.Servers[0].Name() }
	switch {
	case topology != "" && !slices.ContainsFunc(p.Servers, hasTopologies):
		return p, &schedule.Error{Field: "topology", Err: errors.New("only Redis has one")}
	case len(configs) == 1 && !slices.ContainsFunc(p.Servers, isOther):
		configs = slices.Repeat(configs, len(p.Servers))
	case len(configs) == 0:
		configs = make([]string, len(p.Servers))
	case len(configs) != len(p.Servers):
		err := fmt.Errorf("there are %d for %d servers: give one for each, or one for all if they are of one kind", len(configs), len(p.Servers))
		return p, &schedule.Error{Field: "server-config", Err: err}
	}
	servers := slices.Clone(p.Servers)
	for i, d := range servers {
		change := driver.Deployment{Config: configs[i]}
		if hasTopologies(d) {
			change.Topology = topology
		}
		var err error
		servers[i], err = driver.Deploy(d, change)
		if err != nil {
			return p, &schedule.Error{Field: "server-config", Err: err}
		}
	}
	p.Servers = servers
	// A client that finds members holds mutexes while it asks, which on the stock runtime freezes time.
	if topology != "" && p.Program == nil && errors.Is(p.Unpatched, ErrNeedsNoPatch) {
		p.Unpatched = goruntime.Check()
	}
	return p, nil
}

// Deployment returns what Deploy would take to give p's servers their topology and settings.
func (p Protocol) Deployment() (topology string, configs []string) {
	alike := true
	for _, d := range p.Servers {
		own := driver.DeploymentOf(d)
		topology, configs = cmp.Or(topology, own.Topology), append(configs, own.Config)
		alike = alike && own.Config == configs[0] && d.Name() == p.Servers[0].Name()
	}
	switch {
	case cmp.Or(configs...) == "":
		return topology, nil
	case alike:
		return topology, configs[:1]
	}
	return topology, configs
}

// Stamp returns s with p's own topology and settings, where p has any, so that s is enough to run the case again.
func (p Protocol) Stamp(s schedule.Schedule) schedule.Schedule {
	topology, configs := p.Deployment()
	s.Topology = cmp.Or(topology, s.Topology)
	if configs != nil {
		s.ServerConfig = configs
	}
	return s
}

// fitDeployment checks the deployment of a resolved schedule, and spells the members that its faults name as their servers do.
func (p Protocol) fitDeployment(s *schedule.Schedule) error {
	p, err := p.Deploy(s.Topology, s.ServerConfig)
	if err != nil {
		return err
	}
	s.Topology, s.ServerConfig = p.Deployment()
	for i, f := range s.Faults {
		for n := range f.Members {
			f.Members[n], err = p.findMember(f.Members[n], f.Servers)
			if err != nil {
				return &schedule.Error{Fault: i + 1, Field: "members", Err: err}
			}
		}
	}
	return nil
}

// findMember returns the member or the role of that name, which each of some servers must have. No servers means all.
func (p Protocol) findMember(name string, servers []int) (_ string, err error) {
	for i, d := range p.Servers {
		if len(servers) > 0 && !slices.Contains(servers, i) {
			continue
		}
		layout := d.Traits().Layout
		if layout.Members == nil {
			return "", fmt.Errorf("%s has none, since it is in no topology", p.ServerNames()[i])
		}
		name, err = text.Find("member", name, slices.Concat(layout.Roles, layout.Members))
		if err != nil {
			return "", err
		}
	}
	return name, nil
}
