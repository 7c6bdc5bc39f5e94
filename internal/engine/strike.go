package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// strike makes a fault happen. c carries the request that it waited for, if any.
// A fault that finds nothing to strike stays unfired.
func (j *injector) strike(t *trigger, c *network.Conn) {
	t.disarm()
	if schedule.StrikesServer(t.Kind) {
		for _, i := range t.Servers {
			j.strikeServer(t, j.world.servers[i])
		}
		return
	}
	if t.process.crashed {
		return
	}
	switch t.Kind {
	case schedule.Pause:
		t.process.pause(j.world.loop.Now() + t.For)
		j.note(t, "%s was paused", t.Client)
	case schedule.Overrun:
		t.worker.overrun, t.status = t.For, Fired
		j.overran(t.worker, t.For)
	case schedule.Crash:
		j.crash(t)
	case schedule.Skew:
		t.process.skew(t.By, t.Drift)
		j.note(t, "%s's clock %s", t.Client, clockChange(t.By, t.Drift))
	case schedule.Delay, schedule.Reset:
		j.strikeConn(t, c)
	case schedule.Partition:
		j.partition(t)
	case schedule.Cancel:
		// A paused node cancels nothing.
		if k := t.worker; t.process.host.Gate.Until() <= j.world.loop.Now() && k.cancelCall() {
			j.note(t, "%s's %s was cancelled", k.client, strings.ToLower(k.call.name))
		}
	}
}

// note records that t has struck and is in force for t.For, and returns the op's index.
func (j *injector) note(t *trigger, format string, args ...any) int {
	t.status = Fired
	op := history.Op{Kind: history.Fault, Fault: string(t.Kind), Text: fmt.Sprintf(format, args...)}
	if !schedule.StrikesServer(t.Kind) {
		op.Client = t.Client
	}
	j.busy++
	t.end = j.source.After(t.For, j.ended)
	return j.record(op, t.For)
}

func (j *injector) record(op history.Op, length time.Duration) int {
	j.fired = append(j.fired, schedule.Kind(op.Fault))
	i := j.world.record.mark(op)
	j.world.record.ops[i].Return += length
	return i
}

func (j *injector) ended() {
	j.busy--
	j.world.director.Wake()
}

// overran records work that outlasts the lease. The worker itself waits it out.
func (j *injector) overran(k *worker, length time.Duration) {
	text := fmt.Sprintf("%s's work ran long", k.client)
	j.record(history.Op{Client: k.process.name, Kind: history.Fault, Fault: string(schedule.Overrun), Text: text}, length)
}

func (j *injector) crash(t *trigger) {
	if t.Mode == schedule.Silent {
		j.note(t, "%s crashed without closing its connections", t.Client)
	} else {
		j.note(t, "%s crashed", t.Client)
	}
	for _, k := range j.world.workers {
		if k.process == t.process && k.hold != nil {
			k.stop(k.hold, "it crashed")
		}
	}
	t.process.crash(t.Mode == schedule.Close)
}

func clockChange(step time.Duration, drift float64) string {
	var parts []string
	if step > 0 {
		parts = append(parts, fmt.Sprintf("stepped forward by %gs", step.Seconds()))
	} else if step < 0 {
		parts = append(parts, fmt.Sprintf("stepped back by %gs", -step.Seconds()))
	}
	if drift != 0 {
		parts = append(parts, fmt.Sprintf("began to run at %.4g times the true speed", 1+drift))
	}
	return strings.Join(parts, " and ")
}

func (j *injector) strikeConn(t *trigger, c *network.Conn) {
	if t.Mode == schedule.Now {
		broke := false
		for _, i := range j.links(t) {
			broke = t.process.links[i].Break() || broke
		}
		if broke {
			j.note(t, "%s's connections to %s broke", t.Client, j.targets(t))
		}
		return
	}
	if t.Mode == schedule.Stale {
		j.holdUntilGrant(t, c)
		return
	}
	if t.Mode == schedule.Request {
		j.strikeMessage(t, c, network.Requests)
		return
	}
	c.OnReply(func() {
		if t.status == Unfired && !j.stopped && !t.process.crashed {
			j.strikeMessage(t, c, network.Replies)
		}
	})
}

func (j *injector) strikeMessage(t *trigger, c *network.Conn, way network.Direction) {
	message := fmt.Sprintf("%s's request to %s", t.Client, c.Server())
	if way == network.Replies {
		message = fmt.Sprintf("%s's reply from %s", t.Client, c.Server())
	}
	if t.Kind == schedule.Delay {
		c.Hold(way, j.world.loop.Now()+t.For)
		j.note(t, "%s was held up", message)
	} else if c.Break() {
		j.note(t, "%s was lost when the connection broke", message)
	}
}

// holdUntilGrant holds a request for t.For, unless its node is granted the lock first.
func (j *injector) holdUntilGrant(t *trigger, c *network.Conn) {
	w := j.world
	until := w.loop.Now() + t.For
	letGo := c.HoldRequests(until)
	i := j.note(t, "%s's request to %s was held up", t.Client, c.Server())
	t.onGrant = func() {
		if t.onGrant = nil; w.loop.Now() < until {
			letGo()
			t.end.Cancel()
			j.ended()
			w.record.ops[i].Return = max(w.record.ops[i].Call, w.record.now())
		}
	}
}

// targets names the servers at the far end of the links that t strikes.
func (j *injector) targets(t *trigger) string {
	var names []string
	for _, i := range j.links(t) {
		names = append(names, j.world.servers[i].host.Name)
	}
	if len(names) > 1 && len(names) == len(j.world.protocol.Servers) {
		return "every server"
	}
	return strings.Join(names, " and ")
}
