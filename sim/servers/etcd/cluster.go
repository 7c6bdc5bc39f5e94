package etcd

import "time"

const clusterSize = 3

// A cluster is a server of several members, whose faults strike the leader.
type cluster struct{ *server }

func (c cluster) Failover(isolate bool, d time.Duration) error {
	c.faults.Add(1)
	leader := c.leader()
	if isolate {
		c.isolate(leader, d)
		c.sleep(d)
		return c.endFault()
	}
	c.kill(leader)
	c.sleep(d)
	if err := c.revive(leader); err != nil {
		return err
	}
	return c.endFault()
}

// Stall stops the leader as SIGSTOP would: nothing goes in or out, and its raft
// clock stands still, so it wakes up believing that it still leads.
func (c cluster) Stall(d time.Duration) error {
	c.faults.Add(1)
	defer c.faults.Add(-1)
	leader := c.leader()
	c.isolate(leader, d)
	leader.gate.shut()
	if p := leader.process.Load(); p != nil {
		p.internals.ticker.Stop()
	}
	c.sleep(d)
	if !leader.gate.open() {
		return nil
	}
	if p := leader.process.Load(); p != nil {
		p.internals.ticker.Reset(time.Duration(p.etcd.Server.Cfg.TickMs) * time.Millisecond)
	}
	return nil
}

func (c cluster) isolate(m *member, d time.Duration) {
	for _, other := range c.members {
		if other != m {
			c.env.Cut(m.index, other.index, d)
		}
	}
}
