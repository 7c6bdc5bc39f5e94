package search_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

func TestTheDefaultsOfNoticeAndHandoverFollowLeaseAndProgress(t *testing.T) {
	type promises = map[checker.Property][]schedule.Kind
	client := schedule.ClientKinds()
	usual := append(schedule.ClientKinds(), schedule.Reject, schedule.Compact, schedule.Evict)
	for _, c := range []struct {
		own              promises
		notice, handover []schedule.Kind
	}{
		{nil, usual, usual},
		{promises{checker.Lease: client}, client, usual},
		{promises{checker.Progress: usual}, usual, client},
		{promises{checker.Lease: schedule.Kinds(), checker.Progress: {schedule.Pause, schedule.Jump}}, client, []schedule.Kind{schedule.Pause}},
		{promises{checker.Lease: {}, checker.Progress: nil}, []schedule.Kind{}, nil},
		{promises{checker.Progress: nil, checker.Handover: {schedule.Stall}, checker.Notice: nil}, nil, []schedule.Kind{schedule.Stall}},
	} {
		all := search.Promises(c.own, false)
		assert.Equal(t, c.notice, all[checker.Notice], c.own)
		assert.Equal(t, c.handover, all[checker.Handover], c.own)
		assert.Equal(t, schedule.Among(all[checker.Lease], []schedule.Kind{schedule.Overrun}), all[checker.Retention], c.own)
	}
}

func TestOnlyAPromiseThatNobodyWroteHasTheKindsInWhichAServerSaysNo(t *testing.T) {
	own := map[checker.Property][]schedule.Kind{checker.Lease: sim.ClientFaults(sim.Stall)}
	p := search.Protocol{Promises: search.Promises(own, true)}
	gains := []checker.Property{checker.Token, checker.Data, checker.Handover, checker.Progress}
	for _, kind := range schedule.HealthyServerKinds() {
		for _, property := range checker.Properties() {
			assert.Equal(t, slices.Contains(gains, property), p.Promised(property, []schedule.Kind{kind}), "%s under %s", property, kind)
		}
	}
}

func TestAnAcceptedBreakCoversWhatFollowsFromIt(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "sqlite-row").Protocol)
	open := p.Open
	p.Open = func(n *engine.Node) (*engine.Handle, error) {
		h, err := open(n)
		if err == nil && n.Name() != "A" {
			h.Acquire = func(context.Context) (engine.Grant, error) { return engine.Grant{}, engine.No(sim.ErrBusy) }
		}
		return h, err
	}
	for accept, want := range map[string][2]search.Standing{
		"progress:none":  {search.Accepted, search.Accepted},
		"handover:none":  {search.Broken, search.Broken}, // one bug breaks both, and it still fails
		"progress:reset": {search.Broken, search.Broken},
	} {
		result, _ := search.Replay(t.Context(), search.Local{}, p, seedfile.File{}, []string{accept})
		of := result.Standings().Of
		assert.Equal(t, want, [2]search.Standing{of[checker.Handover], of[checker.Progress]}, accept)
	}
}
