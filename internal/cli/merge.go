package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

// Merge joins the results of shards into what one machine would have given.
func (a *App) Merge(ctx context.Context, paths, accepted []string, junit string) error {
	merged, err := campaign.Merge(paths)
	if err != nil {
		return err
	}
	accept, err := search.ParseIDs(accepted)
	if err != nil {
		return err
	}
	// A worker starts only if one machine would have minimised a case that its shard passed over.
	workers, err := a.prepare(junit)
	if err != nil {
		return err
	}
	defer workers.Close()
	protocols := make([]search.Protocol, len(merged))
	for i, m := range merged {
		protocols[i], err = a.protocolOfShards(m.Protocol)
		if err != nil {
			return err
		}
		protocols[i], err = deployAsShards(protocols[i], m.Terms)
		if err != nil {
			return err
		}
		if m.Patched {
			protocols[i] = a.withRuntime(ctx, protocols[i])
		} else {
			protocols[i].Unpatched = cmp.Or(m.Fallback(), engine.ErrNeedsNoPatch)
		}
	}
	var outcomes []*outcome
	for i, m := range merged {
		p := protocols[i]
		o := &outcome{Result: search.Result{Protocol: p.Name, Topology: m.Topology, ServerConfig: m.ServerConfig, Seed: m.Seed}}
		cases := m.State.Tally.Cases
		if cases > 0 {
			cfg := search.Config{Plan: m.Plan, Cases: cases, Named: search.Named(m.Kinds), Accept: accept, Resume: &m.State}
			o = a.search(ctx, workers, p, cfg, "")
		}
		if m.Gaps != nil {
			o.Undecided = errors.Join(m.Gaps, o.Stopped)
		}
		outcomes = append(outcomes, o)
	}
	return a.conclude(outcomes, junit)
}

// protocolOfShards returns the lock that shards were run on, which has the given name.
func (a *App) protocolOfShards(name string) (search.Protocol, error) {
	p, err := a.protocolOf(name)
	switch {
	case err != nil && (a.Exec.Given() || errors.Is(err, errNeedsExec)):
		return p, err
	case err != nil:
		return p, fmt.Errorf("a shard is of an %w", err)
	case p.Invalid != nil:
		return p, undecided(p.Invalid)
	case p.Name != name:
		return p, fmt.Errorf("a shard is of %s, and --exec gives %s", name, p.Name)
	}
	return p, nil
}

// deployAsShards returns p on the deployment that shards were run on.
func deployAsShards(p search.Protocol, shards campaign.Terms) (search.Protocol, error) {
	sources := slices.Repeat([]string{"the settings"}, len(shards.ServerConfig))
	p, err := deployment{shards.Topology, shards.ServerConfig, sources}.on(p)
	if err != nil {
		return p, fmt.Errorf("%s cannot have the deployment of its shards: %w", p.Name, err)
	}
	topology, configs := p.Deployment()
	if topology != shards.Topology || !slices.Equal(configs, shards.ServerConfig) {
		return p, fmt.Errorf("%s now has a topology or settings that its shards did not have", p.Name)
	}
	return p, nil
}
