package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// inject makes a fault happen. c carries the request that it waited for, if any.
// A fault that finds nothing to affect stays unfired.
func (inj *injector) inject(t *trigger, c *network.Conn) {
	t.disarm()
	if schedule.StrikesServer(t.Kind) {
		for _, i := range t.Servers {
			inj.injectServerFault(t, inj.world.servers[i])
		}
		return
	}
	if t.process.crashed {
		return
	}
	switch t.Kind {
	case schedule.Pause:
		t.process.pause(inj.world.loop.Now() + t.For)
		inj.markFired(t, "%s was paused", t.Client)
	case schedule.Overrun:
		t.worker.overrun, t.status = t.For, Fired
		t.ops = append(t.ops, inj.recordOverrun(t.worker, t.For))
	case schedule.Crash:
		inj.crash(t)
	case schedule.Skew:
		t.process.skew(t.By, t.Drift)
		if t.Zone != 0 {
			t.process.machine.setZone(t.Zone)
		}
		inj.markFired(t, "%s's clock %s", t.Client, clockChange(t.Fault))
	case schedule.Delay, schedule.Reset:
		inj.injectConnFault(t, c)
	case schedule.Partition:
		inj.partition(t)
	case schedule.Cancel:
		inj.cancel(t)
	case schedule.Reject:
		inj.reject(t, c)
	}
}

// cancel cancels the call, or the work, of the worker that armed t. A paused node cancels nothing.
func (inj *injector) cancel(t *trigger) {
	if t.process.paused() {
		return
	}
	if t.At == schedule.AtWork {
		t.worker.cancelWork(func() { inj.markFired(t, "%s's request was cancelled while it held the lock", t.worker.client) })
		return
	}
	cancelled := t.worker.cancelCall()
	if cancelled {
		inj.markFired(t, "%s's %s was cancelled", t.worker.client, strings.ToLower(t.worker.call.name))
	}
}

// markFired records that t has fired and is in force for t.For, and returns the op's index.
func (inj *injector) markFired(t *trigger, format string, args ...any) int {
	t.status = Fired
	op := history.Op{Kind: history.Fault, Fault: string(t.Kind), Text: fmt.Sprintf(format, args...)}
	if !schedule.StrikesServer(t.Kind) {
		op.Client = t.Client
	}
	for _, p := range inj.world.processes {
		struck := p == t.process || schedule.StrikesServer(t.Kind)
		if struck && t.Kind != schedule.Skew {
			p.traffic.troubled = true
		}
	}
	inj.active++
	t.end = inj.source.After(t.For, inj.faultEnded)
	t.ops = append(t.ops, inj.recordFault(op, t.For))
	return t.ops[len(t.ops)-1]
}

func (inj *injector) recordFault(op history.Op, length time.Duration) int {
	inj.fired = append(inj.fired, schedule.Kind(op.Fault))
	i := inj.world.record.mark(op)
	inj.world.record.ops[i].Return += length
	return i
}

func (inj *injector) faultEnded() {
	inj.active--
	inj.world.coordinator.Wake()
}

// recordOverrun records work that outlasts the lease. The worker itself waits it out.
func (inj *injector) recordOverrun(wk *worker, length time.Duration) int {
	text := fmt.Sprintf("%s's work ran long", wk.client)
	return inj.recordFault(history.Op{Client: wk.process.name, Kind: history.Fault, Fault: history.FaultOverrun, Text: text}, length)
}

func (inj *injector) crash(t *trigger) {
	if t.Mode == schedule.Silent {
		inj.markFired(t, "%s crashed without closing its connections", t.Client)
	} else {
		inj.markFired(t, "%s crashed", t.Client)
	}
	t.process.crash(t.Mode == schedule.Close)
}

func clockChange(f schedule.Fault) string {
	step, drift := f.By, f.Drift
	var parts []string
	if step > 0 {
		parts = append(parts, fmt.Sprintf("stepped forward by %gs", step.Seconds()))
	} else if step < 0 {
		parts = append(parts, fmt.Sprintf("stepped back by %gs", -step.Seconds()))
	}
	if drift != 0 {
		parts = append(parts, fmt.Sprintf("began to run at %.4g times the true speed", 1+drift))
	}
	if f.Zone != 0 {
		parts = append(parts, fmt.Sprintf("was set to the time zone UTC%+g", f.Zone.Hours()))
	}
	return strings.Join(parts, " and ")
}

// injectConnFault injects a delay or a reset.
func (inj *injector) injectConnFault(t *trigger, c *network.Conn) {
	if t.Mode == schedule.Now {
		broke := false
		for _, l := range t.process.linksTo(inj.linkedServers(t)...) {
			broke = l.Break() || broke
		}
		if broke {
			inj.markFired(t, "%s's connections to %s broke", t.Client, inj.linkedServerNames(t))
		}
		return
	}
	if t.Mode == schedule.Stale {
		inj.holdUntilGrant(t, c)
		return
	}
	if t.Mode == schedule.Request {
		inj.injectMessageFault(t, c, network.Requests)
		return
	}
	c.OnReply(func() {
		if t.status == Unfired && !inj.stopped && !t.process.crashed {
			inj.injectMessageFault(t, c, network.Replies)
		}
	})
}

func (inj *injector) injectMessageFault(t *trigger, c *network.Conn, direction network.Direction) {
	message := fmt.Sprintf("%s's request to %s", t.Client, c.Server())
	if direction == network.Replies {
		message = fmt.Sprintf("%s's reply from %s", t.Client, c.Server())
	}
	if t.Kind == schedule.Delay {
		c.Hold(direction, inj.world.loop.Now()+t.For)
		inj.markFired(t, "%s was held up", message)
	} else if c.Break() {
		inj.markFired(t, "%s was lost when the connection broke", message)
	}
}

// holdUntilGrant holds a request for t.For, unless its node is granted the lock first.
func (inj *injector) holdUntilGrant(t *trigger, c *network.Conn) {
	w := inj.world
	until := w.loop.Now() + t.For
	release := c.HoldRequests(until)
	i := inj.markFired(t, "%s's request to %s was held up", t.Client, c.Server())
	t.onGrant = func() {
		t.onGrant = nil
		if w.loop.Now() < until {
			release()
			t.end.Cancel()
			inj.faultEnded()
			w.record.ops[i].Return = max(w.record.ops[i].Call, w.record.now())
		}
	}
}

// linkedServerNames names the servers at the far end of the links that t affects.
func (inj *injector) linkedServerNames(t *trigger) string {
	return inj.serverNames(inj.linkedServers(t))
}

func (inj *injector) serverNames(servers []int) string {
	var names []string
	for _, i := range servers {
		names = append(names, inj.world.servers[i].host.Name)
	}
	if len(names) > 1 && len(names) == len(inj.world.protocol.Servers) {
		return "every server"
	}
	return strings.Join(names, " and ")
}
