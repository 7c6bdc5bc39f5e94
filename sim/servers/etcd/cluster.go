package etcd

import "time"

const clusterSize = 3

// A cluster is a server of several members, whose faults strike the leader.
type cluster struct{ *server }

func (c cluster) Failover(isolate bool, d time.Duration) error {
	leader := c.leader()
	if isolate {
		c.isolate(leader, d)
		time.Sleep(d)
		return c.awaitHealthy(c.formLimit())
	}
	c.kill(leader)
	time.Sleep(d)
	if err := c.start(leader); err != nil {
		return err
	}
	return c.awaitHealthy(c.formLimit())
}

// Stall stops the leader as SIGSTOP would: nothing goes in or out, and its raft
// clock stands still, so it wakes up believing that it still leads.
func (c cluster) Stall(d time.Duration) error {
	leader := c.leader()
	p := leader.process.Load()
	c.isolate(leader, d)
	leader.gate.close()
	p.internals.ticker.Stop()
	time.Sleep(d)
	p.internals.ticker.Reset(time.Duration(p.etcd.Server.Cfg.TickMs) * time.Millisecond)
	leader.gate.open()
	return nil
}

func (c cluster) isolate(m *member, d time.Duration) {
	for _, other := range c.members {
		if other != m {
			c.env.Cut(m.index, other.index, d)
		}
	}
}
