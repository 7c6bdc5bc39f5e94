package zkserver

import (
	"slices"
	"time"
)

// wallEnsemble is three stock servers for one case.
type wallEnsemble struct{ *wall }

// Failover implements driver.Cluster. However short d is, the leader stays away
// until the others have elected its successor.
func (e *wallEnsemble) Failover(isolate bool, d time.Duration) error {
	return e.strikeLeader(func(leader *member) error {
		if isolate {
			defer e.stock.links.isolate(leader)()
		} else {
			leader.kill()
		}
		e.sleep(d)
		_, err := e.stock.await(e.ctx, func(c census) bool {
			return slices.ContainsFunc(c.leaders, func(i int) bool { return e.stock.members[i] != leader })
		})
		return err
	})
}

// Stall implements driver.Staller, by stopping the leader's process.
func (e *wallEnsemble) Stall(d time.Duration) error {
	return e.strikeLeader(func(leader *member) error {
		if err := leader.stall(true); err != nil {
			return err
		}
		e.sleep(d)
		return leader.stall(false)
	})
}

// strikeLeader runs fault on the leader, and returns when the ensemble is whole again.
func (e *wallEnsemble) strikeLeader(fault func(leader *member) error) error {
	c, err := e.stock.await(e.ctx, census.whole)
	if err != nil {
		return err
	}
	if err := fault(e.stock.members[c.leaders[0]]); err != nil {
		return err
	}
	return e.stock.ready(e.ctx)
}

func (e *wallEnsemble) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-e.ctx.Done():
	}
}
