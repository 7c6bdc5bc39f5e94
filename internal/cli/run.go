package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// Run searches each of the named protocols.
func (a *App) Run(ctx context.Context, names []string, flags RunFlags) error {
	protocols, err := lookupAll(names)
	if err != nil {
		return err
	}
	cfg, err := flags.config(len(protocols))
	if err != nil {
		return err
	}
	workers, err := a.prepare(flags.JUnit)
	if err != nil {
		return err
	}
	defer workers.Close()
	// Every campaign begins before the first search. Otherwise a shard that is stopped
	// in its first protocol would leave an earlier run's result for its second.
	campaigns := make([]*campaign.Campaign, len(protocols))
	configs := make([]search.Config, len(protocols))
	for i := range protocols {
		if !cfg.Wall {
			protocols[i] = a.withRuntime(ctx, protocols[i])
		}
		configs[i] = cfg
		campaigns[i], err = campaign.Open(a.Out, protocols[i], &configs[i], flags.Seed != nil)
		if err != nil {
			return err
		}
		defer campaigns[i].Close()
		a.noteWriteError(campaigns[i].Begin())
	}
	outcomes := make([]*outcome, len(protocols))
	for i, p := range protocols {
		outcomes[i] = a.runCampaign(ctx, workers, p, configs[i], campaigns[i])
	}
	interrupted := slices.ContainsFunc(outcomes, func(o *outcome) bool { return errors.Is(o.Stopped, search.ErrInterrupted) })
	if interrupted {
		fmt.Fprintln(a.Stderr, "Interrupted. What was found is saved, and the same command goes on from here.")
	}
	err = a.conclude(outcomes, flags.JUnit)
	// Progress is kept until every result has been delivered, and after a failure:
	// hours of cases must not be lost to a full disk, or a server that died once.
	for i, o := range outcomes {
		if !interrupted && len(a.writeErrors) == 0 && o.Stopped == nil {
			a.noteWriteError(campaigns[i].Forget())
		}
	}
	return err
}

// runCampaign runs one search, and saves its progress in c.
func (a *App) runCampaign(
	ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config, c *campaign.Campaign,
) *outcome {
	done := cfg.Resume.Tally.Cases
	if done > 0 {
		fmt.Fprintf(a.Stderr, "%s: resuming after %d cases, with seed %d\n", p.Name, done, cfg.Seed)
	}
	cfg.OnCase = func(*search.State) error {
		a.noteWriteError(c.Checkpoint())
		return nil
	}
	o := a.search(ctx, runner, p, cfg)
	a.noteWriteError(c.End(o.Stopped))
	o.shardFile = c.ShardFile()
	return o
}

// search runs one search with a progress bar, and saves its findings as it goes.
func (a *App) search(ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config) *outcome {
	o := newOutcome(a.Out, p.Name)
	bar := a.progress(p.Name, cfg)
	o.files.Announce = func(line string) { bar.interrupt(text.Safe(p.Name + ": " + line)) }
	o.files.Watch(&cfg, func(*search.Finding) bool { return true })
	onCase := cfg.OnCase
	cfg.OnCase = func(state *search.State) error {
		bar.show(state)
		if onCase != nil {
			return onCase(state)
		}
		return nil
	}
	o.Result = search.Run(ctx, runner, p, cfg)
	bar.clear()
	a.settle(o)
	return o
}
