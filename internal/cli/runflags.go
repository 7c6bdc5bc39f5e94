package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// defaultWallCases is the length of a search on the wall clock, where a case takes seconds.
const defaultWallCases = 10

// RunFlags are the flags of run, as typed. Nil is a flag that was not given.
type RunFlags struct {
	Faults, Time    *string
	Cases, Depth    *int
	Seed            *uint64
	Clock, Workload string
	Shard, JUnit    string
	Accept          []string
	Regressions     string
	First, Resume   bool
}

// config returns the configuration of each search in a run of that many protocols.
func (f RunFlags) config(protocols int) (cfg search.Config, err error) {
	cfg.First = f.First
	cfg.UntilFired = f.Cases == nil && f.Time == nil && f.Shard == ""
	cfg.Seed = 1 + rand.Uint64N(1<<32)
	if f.Seed != nil {
		cfg.Seed = *f.Seed
	}
	if f.Faults != nil {
		cfg.Kinds, err = schedule.ParseKinds(*f.Faults)
		if err != nil {
			return cfg, fmt.Errorf("--faults: %w", err)
		}
		cfg.Named = search.Named(cfg.Kinds)
	}
	cfg.Wall, err = seedfile.ParseClock(cmp.Or(f.Clock, "simulated"))
	if err != nil {
		return cfg, fmt.Errorf("--clock: %w", err)
	}
	resolved, err := schedule.Resolve(schedule.Schedule{Workload: f.Workload})
	if err != nil {
		return cfg, fmt.Errorf("--%w", err) // the error starts with the field's name, which is the flag's too
	}
	cfg.Workload = resolved.Workload
	cfg.Accept, err = search.ParseIDs(f.Accept)
	if err != nil {
		return cfg, fmt.Errorf("--accept: %w", err)
	}
	if f.Depth != nil {
		if err := cfg.SetDepth(*f.Depth); err != nil {
			return cfg, fmt.Errorf("--depth: %w", err)
		}
	}
	limit, err := f.timeEach(protocols)
	if err != nil {
		return cfg, err
	}
	cases, err := f.cases(cfg.Wall)
	if err != nil {
		return cfg, err
	}
	cfg.SetLength(cases, limit)
	cfg.Shard, err = f.shard(cfg.Cases)
	return cfg, err
}

// timeEach returns each protocol's share of --time, or zero if there is no limit.
func (f RunFlags) timeEach(protocols int) (time.Duration, error) {
	if f.Time == nil {
		return 0, nil
	}
	total, err := seedfile.ParseDuration(*f.Time)
	if err != nil {
		return 0, fmt.Errorf("--time: %w", err)
	}
	share := total / time.Duration(protocols)
	if share <= 0 {
		return 0, errors.New("--time must be above zero")
	}
	return share, nil
}

// cases returns the number of cases of each protocol, or zero if the flags set none.
func (f RunFlags) cases(wall bool) (int, error) {
	switch {
	case f.Cases != nil && *f.Cases < 1:
		return 0, errors.New("--cases must be at least 1")
	case f.Cases != nil:
		return *f.Cases, nil
	case wall && f.Time == nil:
		return defaultWallCases, nil
	}
	return 0, nil
}

// shard parses --shard, for a search of that many cases. It returns the zero Shard if the flag was not given.
func (f RunFlags) shard(cases int) (s search.Shard, err error) {
	if f.Shard == "" {
		return s, nil
	}
	typed := strings.ReplaceAll(f.Shard, " ", "")
	_, err = fmt.Sscanf(typed+"\n", "%d/%d\n", &s.Index, &s.Of)
	switch {
	case err != nil || !campaign.ValidShard(s):
		return s, fmt.Errorf("--shard: %q is not I/N, with I from 1 to N and N at most %d", f.Shard, campaign.MaxShards)
	case f.Seed == nil:
		return s, errors.New("--shard needs --seed, the same on every machine")
	case cases > 0 && cases < s.Of:
		return s, fmt.Errorf("--shard: %d cases are too few for %d shards", cases, s.Of)
	}
	return s, nil
}
