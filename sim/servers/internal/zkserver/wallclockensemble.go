package zkserver

import (
	"slices"
	"time"
)

// wallClockEnsemble is three stock servers for one case.
type wallClockEnsemble struct{ *wallClock }

// Failover implements driver.Cluster. However short d is, the leader stays away
// until the others have elected its successor.
func (e *wallClockEnsemble) Failover(isolate bool, d time.Duration) error {
	return e.strikeLeader(func(leader *member) error {
		if isolate {
			defer e.instance.proxy.isolate(leader)()
		} else {
			leader.kill()
		}
		e.sleep(d)
		_, err := e.instance.await(e.ctx, func(c status) bool {
			return slices.ContainsFunc(c.leaders, func(i int) bool { return e.instance.members[i] != leader })
		})
		return err
	})
}

// Stall implements driver.Staller, by stopping the leader's process.
func (e *wallClockEnsemble) Stall(d time.Duration) error {
	return e.strikeLeader(func(leader *member) error {
		if err := leader.stall(true); err != nil {
			return err
		}
		e.sleep(d)
		return leader.stall(false)
	})
}

// strikeLeader runs fault on the leader, and returns when the ensemble is healthy again.
func (e *wallClockEnsemble) strikeLeader(fault func(leader *member) error) error {
	c, err := e.instance.await(e.ctx, status.healthy)
	if err != nil {
		return err
	}
	if err := fault(e.instance.members[c.leaders[0]]); err != nil {
		return err
	}
	return e.instance.startAll(e.ctx)
}

func (e *wallClockEnsemble) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-e.ctx.Done():
	}
}
