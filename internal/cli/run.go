package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// DefaultCases is the length of a search with neither --cases nor --time.
const DefaultCases = 200

// RunFlags are the flags of run, as typed. Nil is a flag that was not given.
type RunFlags struct {
	Faults, Time    *string
	Cases           *int
	Seed            *uint64
	Clock, Workload string
	Shard, JUnit    string
	Accept          []string
	First           bool
}

func (f RunFlags) config(protocols int) (cfg search.Config, err error) {
	cfg.First, cfg.Seed = f.First, 1+rand.Uint64N(1<<32)
	if f.Seed != nil {
		cfg.Seed = *f.Seed
	}
	if f.Faults != nil {
		if cfg.Kinds, err = schedule.ParseKinds(*f.Faults); err != nil {
			return cfg, fmt.Errorf("--faults: %w", err)
		}
		cfg.Named = search.Named(cfg.Kinds)
	}
	if cfg.Wall, err = seedfile.ParseClock(cmp.Or(f.Clock, "simulated")); err != nil {
		return cfg, fmt.Errorf("--clock: %w", err)
	}
	plain, err := schedule.Resolve(schedule.Schedule{Workload: f.Workload})
	if err != nil {
		return cfg, fmt.Errorf("--%w", err)
	}
	cfg.Workload = plain.Workload
	if cfg.Accept, err = search.ParseIDs(f.Accept); err != nil {
		return cfg, fmt.Errorf("--accept: %w", err)
	}
	if err = f.length(&cfg, protocols); err != nil {
		return cfg, err
	}
	cfg.Shard, err = f.shard(cfg.Cases)
	cfg.UntilFired = f.Cases == nil && f.Time == nil && f.Shard == ""
	return cfg, err
}

func (f RunFlags) length(cfg *search.Config, protocols int) (err error) {
	if f.Time != nil {
		if cfg.Time, err = seedfile.ParseDuration(*f.Time); err != nil {
			return fmt.Errorf("--time: %w", err)
		}
		if cfg.Time /= time.Duration(protocols); cfg.Time <= 0 {
			return errors.New("--time must be above zero")
		}
	}
	switch {
	case f.Cases != nil && *f.Cases < 1:
		return errors.New("--cases must be at least 1")
	case f.Cases != nil:
		cfg.Cases = *f.Cases
	case f.Time == nil && cfg.Wall:
		cfg.Cases = wallCases
	case f.Time == nil:
		cfg.Cases = DefaultCases
	}
	return nil
}

func (f RunFlags) shard(cases int) (s search.Shard, err error) {
	if f.Shard == "" {
		return s, nil
	}
	typed := strings.ReplaceAll(f.Shard, " ", "")
	_, err = fmt.Sscanf(typed+"\n", "%d/%d\n", &s.Index, &s.Of)
	switch {
	case err != nil || s.Index < 1 || s.Index > s.Of || s.Of > campaign.MaxShards:
		return s, fmt.Errorf("--shard: %q is not I/N, with I from 1 to N and N at most %d", f.Shard, campaign.MaxShards)
	case f.Seed == nil:
		return s, errors.New("--shard needs --seed, the same on every machine")
	case cases > 0 && cases < s.Of:
		return s, fmt.Errorf("--shard: %d cases are too few for %d shards", cases, s.Of)
	}
	return s, nil
}

// lookupAll returns each named protocol once.
func lookupAll(names []string) ([]search.Protocol, error) {
	var protocols []search.Protocol
	for _, name := range names {
		p, err := lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w See simrun list", err)
		}
		if !slices.ContainsFunc(protocols, func(other search.Protocol) bool { return other.Name == p.Name }) {
			protocols = append(protocols, p)
		}
	}
	return protocols, nil
}

// wallCases is the default length of a search on real time, where a case takes seconds.
const wallCases = 10

// Run searches each of the named protocols.
func (a *App) Run(ctx context.Context, names []string, flags RunFlags) error {
	protocols, err := lookupAll(names)
	if err != nil {
		return err
	}
	cfg, err := flags.config(len(protocols))
	if err = cmp.Or(err, a.checkOut(), a.checkJUnit(flags.JUnit)); err != nil {
		return err
	}
	workers, err := a.pool()
	if err != nil {
		return err
	}
	defer workers.Close()
	// Every campaign begins now, or a shard that is stopped in its first protocol
	// would leave an earlier result for its second.
	campaigns, configs := make([]*campaign.Campaign, len(protocols)), make([]search.Config, len(protocols))
	for i, p := range protocols {
		configs[i] = cfg
		campaigns[i], err = campaign.Open(a.Out, p, &configs[i], flags.Seed != nil)
		if err != nil {
			return err
		}
		defer campaigns[i].Close()
		a.lose(campaigns[i].Begin())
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
		if !interrupted && len(a.lost) == 0 && o.Stopped == nil {
			a.lose(campaigns[i].Forget())
		}
	}
	return err
}

func (a *App) runCampaign(ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config, c *campaign.Campaign) *outcome {
	if done := cfg.Resume.Tally.Cases; done > 0 {
		fmt.Fprintf(a.Stderr, "%s: resuming after %d cases, with seed %d\n", p.Name, done, cfg.Seed)
	}
	cfg.OnCase = func(*search.State) error {
		a.lose(c.Tick())
		return nil
	}
	o := a.search(ctx, runner, p, cfg)
	a.lose(c.End(o.Stopped))
	o.shard = c.ShardFile()
	return o
}

// search runs one search with a progress bar, and saves its findings as it goes.
func (a *App) search(ctx context.Context, runner search.Runner, p search.Protocol, cfg search.Config) *outcome {
	o, bar, onCase := a.newOutcome(a.Out, p.Name), a.progress(p.Name, cfg), cfg.OnCase
	o.files.Announce = func(line string) { bar.interrupt(text.Safe(p.Name + ": " + line)) }
	o.files.Watch(&cfg, func(*search.Finding) bool { return true })
	cfg.OnCase = func(state *search.State) error {
		if bar.show(state); onCase != nil {
			return onCase(state)
		}
		return nil
	}
	o.Result = search.Run(ctx, runner, p, cfg)
	bar.clear()
	a.settle(o)
	return o
}
