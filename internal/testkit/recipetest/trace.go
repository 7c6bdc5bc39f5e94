package recipetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// Inspected runs a schedule with its servers' state read, and with whatever else the plan asks for.
func Inspected(t testing.TB, p sim.Protocol, s sim.Schedule, plan tracer.Plan) engine.Outcome {
	t.Helper()
	Need(t, p.Servers...)
	plan.Inspect = true
	outcome, err := engine.Run(t.Context(), recipe.Lower(p).Protocol, s, engine.Options{Trace: true, Plan: plan})
	require.NoError(t, err)
	return outcome
}

// Unnoticed checks, for each case of a search, that reading the servers' state leaves the
// history as it was, and that the trace is Legible.
func Unnoticed(t testing.TB, p sim.Protocol, faults string, cases int) {
	t.Helper()
	schedules := search.Schedules(recipe.Lower(p), search.Plan{Seed: 3, Kinds: Kinds(t, faults)})
	for number := 1; number <= cases; number++ {
		s := schedules(number)
		inspected := Inspected(t, p, s, tracer.Plan{})
		plain, err := engine.Run(t.Context(), recipe.Lower(p).Protocol, s, engine.Options{})
		require.NoError(t, err)
		about := fmt.Sprintf("case %d:\n%s", number, seedfile.Encode(seedfile.File{Protocol: p.Name, Schedule: s}))
		require.Equal(t, plain.History.Digest(), inspected.History.Digest(), about)
		Legible(t, inspected.Trace, about)
	}
}

// Legible checks that a trace has state, that each message was decoded, and that each change has a reason.
func Legible(t testing.TB, tr trace.Trace, about string) {
	t.Helper()
	require.NotEmpty(t, tr.Lanes, about)
	for _, m := range tr.Messages {
		require.NotEqual(t, trace.Unreadable, m.Kind, "%s\n%s", m.Text, about)
	}
	for _, c := range tr.Changes {
		require.NotEqual(t, trace.ByServer, c.Why, "nothing explains %+v\n%s", c, about)
	}
}

// Dump lists a whole trace.
func Dump(t trace.Trace) string {
	var out strings.Builder
	for i, m := range t.Messages {
		arrow := map[bool]string{false: "->", true: "<-"}[m.Reply]
		fmt.Fprintf(&out, "%4d %9.3f %s %s %s %s/%d [%s %s %q] %s %v %v\n",
			i, m.Sent.Seconds(), m.Client, m.Call, arrow, m.Server, m.Conn, m.Kind, m.Verb, m.Keys, m.Text, m.Marks(), m.Source)
	}
	for _, c := range t.Changes {
		fmt.Fprintf(&out, "%9.3f %s: %s by %s %d: %+v\n", c.At.Seconds(), t.Lanes[c.Lane].Name(), c.Step, c.Why, c.By, c.Entry)
	}
	fmt.Fprintln(&out, t.Lanes)
	return out.String()
}
