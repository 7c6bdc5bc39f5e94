package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/locksim/locksim/internal/campaign"
	"github.com/locksim/locksim/internal/search"
)

// Merge joins the results of shards into what one machine would have given.
func (a *App) Merge(ctx context.Context, paths, accepted []string, junit string) error {
	merged, err := campaign.Merge(paths)
	if err != nil {
		return err
	}
	accept, err := search.ParseIDs(accepted)
	if err = cmp.Or(err, a.checkOut()); err != nil {
		return err
	}
	// A worker starts only if one machine would have minimised a case that its shard passed over.
	workers, err := a.pool()
	if err != nil {
		return err
	}
	defer workers.Close()
	var outcomes []*outcome
	for _, m := range merged {
		p, err := lookup(m.Protocol)
		if err != nil {
			return fmt.Errorf("a shard is of an %w", err)
		}
		o := &outcome{Result: search.Result{Protocol: p.Name}}
		if cases := m.State.Tally.Cases; cases > 0 {
			if o, err = a.search(ctx, m.Runner(p, workers), p, search.Config{Plan: m.Plan, Cases: cases, Accept: accept, Resume: &m.State}); err != nil {
				return err
			}
		}
		o.Undecided = cmp.Or(m.Gaps, o.Undecided)
		outcomes = append(outcomes, o)
	}
	return a.conclude(outcomes, junit)
}
