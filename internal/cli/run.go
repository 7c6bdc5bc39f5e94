package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/engine/goruntime/rebuild"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// Run searches each of the named protocols, or else the lock of --exec, or else each of a user's own.
func (a *App) Run(ctx context.Context, names []string, flags RunFlags) error {
	protocols, err := a.protocolsToRun(ctx, names)
	if err != nil {
		return err
	}
	if flags.Regressions != "" && len(protocols) > 1 {
		return errors.New("--regressions takes one protocol")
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
	for i := range protocols {
		if !cfg.Wall {
			protocols[i] = a.withRuntime(ctx, protocols[i])
		}
	}
	saved := regressions{dir: flags.Regressions}
	failed, err := saved.replayAll(ctx, a, workers, protocols[0], cfg)
	if err != nil {
		return err
	}
	if len(failed) > 0 {
		return a.conclude(failed, flags.JUnit)
	}
	// Every campaign begins before the first search. Otherwise a shard that is stopped
	// in its first protocol would leave an earlier run's result for its second.
	campaigns := make([]*campaign.Campaign, len(protocols))
	configs := make([]search.Config, len(protocols))
	mayChangeUnseen := false
	for i, p := range protocols {
		lock, whole := a.identify(p, cfg.Wall)
		mayChangeUnseen = mayChangeUnseen || !whole
		configs[i] = cfg
		configs[i].AlsoPromised = a.Own() || p.Program != nil
		options := campaign.Options{SeedChosen: flags.Seed != nil, Afresh: !whole && !flags.Resume, Lock: lock}
		campaigns[i], err = campaign.Open(a.Out, p, &configs[i], options)
		if err != nil {
			return err
		}
		defer campaigns[i].Close()
		a.noteWriteError(campaigns[i].Begin())
	}
	outcomes := make([]*outcome, len(protocols))
	for i, p := range protocols {
		outcomes[i] = a.runCampaign(ctx, workers, p, configs[i], campaigns[i], saved.dir)
		saved.Amend(&outcomes[i].Result)
	}
	interrupted := slices.ContainsFunc(outcomes, func(o *outcome) bool { return errors.Is(o.Stopped, search.ErrInterrupted) })
	switch {
	case interrupted && mayChangeUnseen:
		fmt.Fprintln(a.Stderr, "Interrupted. What was found is saved. If the lock has not changed, the same command with --resume goes on from here.")
	case interrupted && a.Own():
		fmt.Fprintln(a.Stderr, "Interrupted. What was found is saved. Until the program changes, the same command goes on from here.")
	case interrupted:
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

// identify returns what tells p's code and servers from those of an earlier search with its name. whole says that
// any change of the code changes that too, which is not so for a lock in another process.
func (a *App) identify(p search.Protocol, wall bool) (lock []string, whole bool) {
	servers, _ := search.Servers(p, wall) // the search reports one that is missing
	lock, whole = append(a.Exec.flags(), servers), p.Program == nil
	if a.Own() {
		build, err := rebuild.BuildID()
		lock, whole = append(lock, build), whole && err == nil
	}
	return lock, whole
}

func (a *App) protocolsToRun(ctx context.Context, names []string) ([]search.Protocol, error) {
	if !a.Exec.Given() {
		return a.choose(ctx, names, recipe.Own)
	}
	if len(names) > 0 {
		return nil, fmt.Errorf("run takes either the names of protocols or --exec, whose command must be one word, in quotes: %q is left over", names[0])
	}
	p, err := a.Exec.protocol()
	if err != nil {
		return nil, err
	}
	protocols := []search.Protocol{p}
	return protocols, a.deploy(ctx, protocols)
}

// runCampaign runs one search, and saves its progress in c.
func (a *App) runCampaign(
	ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config, c *campaign.Campaign, failures string,
) *outcome {
	done := cfg.Resume.Tally.Cases
	if done > 0 {
		fmt.Fprintf(a.Stderr, "%s: resuming after %d cases, with seed %d\n", p.Name, done, cfg.Seed)
	}
	cfg.OnCase = func(*search.State) error {
		a.noteWriteError(c.Checkpoint())
		return nil
	}
	o := a.search(ctx, runner, p, cfg, failures)
	a.noteWriteError(c.End(o.Stopped))
	o.shardFile = c.ShardFile()
	return o
}

// search runs one search with a progress bar, and saves its findings as it goes.
// Those that fail go in the folder failures, unless that is empty.
func (a *App) search(ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config, failures string) *outcome {
	o := a.newOutcome(a.Out, p.Name)
	bar := a.progress(p.Name, cfg)
	o.files.Announce = func(line string) { bar.interrupt(text.Safe(p.Name + ": " + line)) }
	if failures == "" {
		o.files.Watch(&cfg, func(*search.Finding) bool { return true })
	} else {
		o.failures = &report.Keeper{Dir: failures, Command: o.files.Command, Announce: o.files.Announce}
		o.failures.Watch(&cfg, (*search.Finding).Fails)
	}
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
