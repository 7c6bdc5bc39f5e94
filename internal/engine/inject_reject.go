package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// oneRequest is the length below which a reject strikes only the request that it waited for.
// No link is faster, so the node cannot have heard of it by then.
const oneRequest = 500 * time.Microsecond

// A rejection is a reject from the request that it waited for. It fires when a server first says no.
// Until then its trigger may be armed again, and so have several.
type rejection struct {
	injector *injector
	trigger  *trigger
	until    time.Duration // the loop's time at which it stops marking requests
}

// rejectingServers returns those of t's servers that have an error for its mode. The built-in resource has none.
func (inj *injector) rejectingServers(t *trigger) []int {
	w := inj.world
	return slices.DeleteFunc(slices.Clone(inj.linkedServers(t)), func(i int) bool {
		if i == len(w.protocol.Servers) || !w.protocol.Applies(schedule.Reject, i, w.opts.Wall) {
			return true
		}
		return !slices.Contains(w.protocol.Servers[i].Traits().Rejections, string(t.Mode))
	})
}

// reject marks the request that is about to leave on c, and those that follow it for t.For.
func (inj *injector) reject(t *trigger, c *network.Conn) {
	r := &rejection{injector: inj, trigger: t, until: inj.world.loop.Now() + t.For}
	for _, i := range inj.rejectingServers(t) {
		server := inj.world.servers[i].host.Name
		reject := func() *driver.Rejection { return r.at(server) }
		if server == c.Server() {
			c.Reject(reject)
		}
		if t.For >= oneRequest {
			for _, l := range t.process.linksTo(i) {
				l.Reject(reject, r.until)
			}
		}
	}
}

// at returns what a server is to do with a marked request. It is nil if the fault may no longer fire.
func (r *rejection) at(server string) *driver.Rejection {
	inj := r.injector
	if r.trigger.status == Unfired && inj.stopped {
		return nil
	}
	report := func(code string) { inj.source.After(0, func() { r.record(server, code) }) }
	return &driver.Rejection{Mode: string(r.trigger.Mode), Report: report}
}

// record notes that a server has said no. The fault's op runs from the first time that one did
// until its length is over or, if a marked request was held up for longer, until that arrived.
func (r *rejection) record(server, code string) {
	inj, t := r.injector, r.trigger
	w := inj.world
	if t.status == Fired {
		op := &w.record.ops[t.ops[0]]
		op.Return = max(op.Return, w.record.now())
		return
	}
	what := "request"
	if t.For >= oneRequest {
		server, what = inj.serverNames(inj.rejectingServers(t)), "requests"
	}
	text := fmt.Sprintf("%s rejected %s's %s with %s", server, t.Client, what, code)
	left := max(0, r.until-w.loop.Now())
	t.disarm()
	op := inj.recordFault(history.Op{Client: t.Client, Kind: history.Fault, Fault: history.FaultReject, Text: text}, left)
	t.status, t.ops, t.process.traffic.troubled = Fired, []int{op}, true
	inj.active++
	t.end = inj.source.After(left, inj.faultEnded)
}
