package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// The injector decides when each fault fires. inject.go has what a fault then does.
type injector struct {
	world    *world
	source   *loop.Source
	triggers []*trigger // one for each of the schedule's faults
	stopped  bool

	fired         []schedule.Kind
	active        int           // faults that are still in force
	backwardJumps time.Duration // the sum of the servers' backward jumps
	backOff       time.Duration // the most that TCP's back-off has added to the partitions
}

// A trigger is the state of one fault. It is armed when a worker reaches the
// fault's anchor, and fires after the fault's delay and its count of requests or of points.
type trigger struct {
	schedule.Fault
	status       FaultStatus
	ops          []int // that record it in the history
	process      *process
	worker       *worker // who armed it
	visits       int     // how often its node has reached its anchor, from its round on
	armed        bool
	timer        *loop.Event // for the delay
	requestsLeft int         // zero unless it is counting requests
	trap         *trap       // set while it is counting points

	end     *loop.Event // of the fault, once it has fired
	onGrant func()      // ends the fault early, when its node is granted the lock
}

func (inj *injector) start() {
	w := inj.world
	inj.source = w.loop.Source(loop.Rank{rankFault}, nil)
	for _, f := range w.schedule.Faults {
		t := &trigger{Fault: f}
		inj.triggers = append(inj.triggers, t)
		i := slices.Index(w.schedule.Names, f.Client)
		if i >= 0 {
			t.process = w.processes[i]
		}
		if schedule.StrikesServer(f.Kind) {
			immune := func(server int) bool { return !w.protocol.Applies(f.Kind, server, w.opts.Wall) }
			t.Servers = slices.DeleteFunc(slices.Clone(f.Servers), immune)
			if len(t.Servers) == 0 {
				t.status = NotApplicable
			}
		}
		if schedule.NeedsPatch(f) && t.process.runtime == nil {
			t.status = NotApplicable
		}
		if f.Kind == schedule.Reject && len(inj.rejectingServers(t)) == 0 {
			t.status = NotApplicable
		}
		if f.At == schedule.AtStart && t.status == Unfired {
			inj.arm(t, nil)
		}
	}
}

// reach arms the faults that wait for a worker at an anchor.
func (inj *injector) reach(wk *worker, anchor schedule.Anchor) {
	inj.world.survey.Reach(wk.process.name, wk.index, anchor, wk.round)
	for _, t := range inj.triggers {
		if t.process != wk.process {
			continue
		}
		if anchor == schedule.AtGrant && t.onGrant != nil {
			t.onGrant()
		}
		if t.At != anchor || wk.round < t.Round {
			continue
		}
		t.visits++
		waiting := t.status == Unfired && !t.armed
		if t.visits >= t.Visit && waiting && !inj.stopped && !wk.process.crashed {
			inj.arm(t, wk)
		}
	}
}

func (inj *injector) arm(t *trigger, wk *worker) {
	t.armed, t.worker = true, wk
	proceed := func() {
		t.requestsLeft = t.Message
		if t.Point > 0 {
			inj.setTrap(t)
		} else if t.requestsLeft == 0 {
			inj.inject(t, nil)
		}
	}
	// A cancel needs a call to cancel, and the call begins only after its anchor.
	awaitsCall := t.Kind == schedule.Cancel && t.Message == 0
	if t.After > 0 || awaitsCall {
		t.timer = inj.source.After(t.After, proceed)
	} else {
		proceed()
	}
}

// setTrap has t's node stop at its point. The pause proper follows in the same instant, before anything leaves the node.
func (inj *injector) setTrap(t *trigger) {
	t.trap = t.process.traps.arm(t.Point, func(place string) {
		inj.source.After(0, func() {
			t.process.trapped++
			t.process.log("was paused in " + place)
			inj.inject(t, nil)
		})
	})
}

// callEnded disarms the faults that needed more of the worker's call. They wait
// for its next call at the same anchor.
func (inj *injector) callEnded(wk *worker) {
	for _, t := range inj.triggers {
		needsCall := t.Message > 0 || t.Kind == schedule.Cancel
		if t.worker == wk && t.armed && schedule.IsCall(t.At) && needsCall {
			t.disarm()
		}
	}
}

func (t *trigger) disarm() {
	t.timer.Cancel()
	if t.trap != nil {
		t.process.traps.disarm(t.trap)
	}
	t.armed, t.requestsLeft, t.trap = false, 0, nil
}

// countRequest counts a request that is about to leave p for a server.
func (inj *injector) countRequest(p *process, server int, c *network.Conn) {
	for _, t := range inj.triggers {
		if t.requestsLeft > 0 && t.process == p && slices.Contains(inj.linkedServers(t), server) {
			t.requestsLeft--
			if t.requestsLeft == 0 {
				inj.inject(t, c)
			}
		}
	}
}

// linkedServers returns the servers whose links from t's node matter to t: it
// counts the requests on those links, and a network fault affects them.
func (inj *injector) linkedServers(t *trigger) []int {
	protocol := inj.world.protocol
	if t.Link == schedule.ResourceLink && protocol.Resource == nil {
		return []int{len(protocol.Servers)} // the built-in resource
	}
	if len(t.Servers) > 0 && !schedule.StrikesServer(t.Kind) {
		return t.Servers
	}
	all := make([]int, len(protocol.Servers))
	for i := range all {
		all[i] = i
	}
	return all
}

// stop lets no more faults fire.
func (inj *injector) stop() {
	inj.stopped = true
	inj.world.survey.Stop()
	for _, t := range inj.triggers {
		t.disarm()
	}
}

// allEnded reports whether every fault that fired has ended.
func (inj *injector) allEnded() bool { return inj.active == 0 }

// statuses returns what became of each fault, and the operations that record it.
func (inj *injector) statuses() (statuses []FaultStatus, ops [][]int) {
	statuses, ops = make([]FaultStatus, len(inj.triggers)), make([][]int, len(inj.triggers))
	for i, t := range inj.triggers {
		statuses[i], ops[i] = t.status, t.ops
	}
	return statuses, ops
}
