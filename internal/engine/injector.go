package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// The injector decides when each fault strikes. strike.go has what it then does.
type injector struct {
	world   *world
	source  *loop.Source
	all     []*trigger
	stopped bool

	fired    []schedule.Kind
	busy     int           // faults that are still in force
	backward time.Duration // the sum of the servers' backward jumps
	backOff  time.Duration // the most that TCP's back-off has added to the partitions
}

// A trigger is one fault on its way to striking.
type trigger struct {
	schedule.Fault
	status  FaultStatus
	process *process
	worker  *worker // who armed it
	armed   bool
	timer   *loop.Event
	left    int // requests still to pass, while it is counting them

	end     *loop.Event // of the fault, once it has struck
	onGrant func()      // ends it early, when its node is granted the lock
}

func (j *injector) start() {
	w := j.world
	j.source = w.loop.Source(loop.Rank{rankFault}, nil)
	for _, f := range w.schedule.Faults {
		t := &trigger{Fault: f}
		j.all = append(j.all, t)
		if i := slices.Index(w.schedule.Names, f.Client); i >= 0 {
			t.process = w.processes[i]
		}
		if schedule.StrikesServer(f.Kind) {
			t.Servers = slices.DeleteFunc(slices.Clone(f.Servers), func(i int) bool { return !w.protocol.Applies(f.Kind, i, w.opts.Wall) })
			if len(t.Servers) == 0 {
				t.status = NotApplicable
			}
		}
		if f.At == schedule.AtStart && t.status == Unfired {
			j.arm(t, nil)
		}
	}
}

// reach arms the faults that wait for a worker at an anchor.
func (j *injector) reach(k *worker, anchor schedule.Anchor) {
	for _, t := range j.all {
		if anchor == schedule.AtGrant && t.process == k.process && t.onGrant != nil {
			t.onGrant()
		}
		if t.At == anchor && t.process == k.process && k.round >= t.Round && t.status == Unfired && !t.armed && !j.stopped && !k.process.crashed {
			j.arm(t, k)
		}
	}
}

func (j *injector) arm(t *trigger, k *worker) {
	t.armed, t.worker = true, k
	proceed := func() {
		if t.left = t.Message; t.left == 0 {
			j.strike(t, nil)
		}
	}
	// A cancel waits for its call to begin.
	if t.After > 0 || t.Kind == schedule.Cancel && t.Message == 0 {
		t.timer = j.source.After(t.After, proceed)
	} else {
		proceed()
	}
}

// leave is the end of a worker's call. A fault that needed more of that call
// waits for the next such call.
func (j *injector) leave(k *worker) {
	for _, t := range j.all {
		if t.worker == k && t.armed && schedule.IsCall(t.At) && (t.Message > 0 || t.Kind == schedule.Cancel) {
			t.disarm()
		}
	}
}

func (t *trigger) disarm() {
	t.timer.Cancel()
	t.armed, t.left = false, 0
}

// request counts a request that is about to leave n for a server.
func (j *injector) request(n *process, server int, c *network.Conn) {
	for _, t := range j.all {
		if t.left > 0 && t.process == n && slices.Contains(j.links(t), server) {
			if t.left--; t.left == 0 {
				j.strike(t, c)
			}
		}
	}
}

// links returns the servers whose links from t's node it counts or strikes.
func (j *injector) links(t *trigger) []int {
	p := j.world.protocol
	if t.Link == schedule.ResourceLink && p.Resource == nil {
		return []int{len(p.Servers)}
	}
	if len(t.Servers) > 0 && !schedule.StrikesServer(t.Kind) {
		return t.Servers
	}
	all := make([]int, len(p.Servers))
	for i := range all {
		all[i] = i
	}
	return all
}

// stop lets no more faults strike.
func (j *injector) stop() {
	j.stopped = true
	for _, t := range j.all {
		t.disarm()
	}
}

// over reports whether every fault that struck has ended.
func (j *injector) over() bool { return j.busy == 0 }

func (j *injector) statuses() []FaultStatus {
	statuses := make([]FaultStatus, len(j.all))
	for i, t := range j.all {
		statuses[i] = t.status
	}
	return statuses
}
