package client_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// command starts testdata/adapter.py with some quirks.
func command(quirks ...string) string {
	return report.Command(slices.Concat([]string{"python3", "testdata/adapter.py"}, quirks)...)
}

func protocol(t *testing.T, command string) search.Protocol {
	recipetest.Need(t, redis.Server())
	p := bridge.Lower(sim.Exec(command, redis.Server()))
	t.Cleanup(p.Program.Stop)
	return p
}

func run(t *testing.T, p search.Protocol, s sim.Schedule, opts engine.Options) search.Case {
	t.Helper()
	opts.Trace = true
	c, err := search.Local{}.Run(t.Context(), p, search.Job{Schedule: s, Options: opts})
	require.NoError(t, err)
	require.Len(t, c.Fired, len(s.Faults))
	return c
}

// first returns a client's first operation of a kind.
func first(t *testing.T, c search.Case, client string, kind history.Kind) history.Op {
	t.Helper()
	i := slices.IndexFunc(c.History.Ops, func(op history.Op) bool { return op.Client == client && op.Kind == kind })
	require.GreaterOrEqual(t, i, 0, "%s has no %s", client, kind)
	return c.History.Ops[i]
}
