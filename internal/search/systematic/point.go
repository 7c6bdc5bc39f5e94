package systematic

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// A Point is a place in a run at which a fault can strike.
type Point struct {
	Kind PointKind
	// Class says what the node was doing. A lock repeats itself from poll to poll, from round to round
	// and from client to client, and the points of one class are those repeats.
	Class string
	// Step is the part of Class that leaves out the request before, and whether another follows.
	Step string
	// At is in the history's time.
	At time.Duration
	// Holding says that the node believed that it held the lock, and Shared that its hold was a shared one.
	Holding, Shared bool
	// Routine says that it is a heartbeat or a handshake, which comes by its own timer or need, whatever went before.
	Routine bool
	// First says that it is the first request of its call that is not routine.
	First bool
	// Trigger has the fields of a fault that is to strike here, but for a request's Message.
	Trigger schedule.Fault
	// Server and Sent are those of a request's survey.Step.
	Server int
	Sent   []int
	// Offsets has, for a node's start, the steps of its clock after which it would read what another node's did at the same step.
	Offsets []time.Duration
}

// A PointKind is a kind of point.
type PointKind int

// The kinds of point.
const (
	Start     PointKind = iota // of the case
	Work                       // a holder begins its work
	Edge                       // a holder is about to begin or to end its critical section
	Command                    // a request that may change what the server holds, or keep it alive
	Query                      // a request that only reads
	Handshake                  // a request that only sets a connection up, or says goodbye
	Store                      // a request to the built-in resource
	Wait                       // a call waits for a timer, an answer or a notification
	Code                       // the lock's own code has read the clock, or is about to set a timer or to wait
)

var requestKinds = map[trace.Kind]PointKind{trace.Query: Query, trace.Handshake: Handshake, trace.Close: Handshake}

// waitAfter is how long a call must be silent to count as waiting. By then every other worker has started.
const waitAfter = 6 * schedule.Stagger

// A pointFinder reads the points off a run's steps.
type pointFinder struct {
	shaper
	servers  int // the protocol's
	patience time.Duration
	points   []Point
	// previous has the class of the last request that counts from each visit of each node.
	previous map[visit]string
	// latest has the last request of each call that is still out, or its anchor if it has sent none.
	latest map[visit]survey.Step
	// asked has the index in points of the last request that counts from each call that is still out.
	asked map[visit]int
}

type visit struct {
	node string
	survey.Visit
}

// findPoints returns the points of a run in time order, with every repeat.
func findPoints(steps []survey.Step, sh shaper, servers int, patience time.Duration) []Point {
	f := pointFinder{
		shaper: sh, servers: servers, patience: patience,
		previous: map[visit]string{}, latest: map[visit]survey.Step{}, asked: map[visit]int{},
	}
	for _, step := range steps {
		switch step.Kind {
		case survey.Anchor:
			f.anchor(step, steps)
		case survey.Request:
			f.request(step)
		case survey.Point:
			f.code(step)
		case survey.Return:
			f.wait(step, step.At)
			f.giveUp(step)
			f.endCall(visit{step.Node, step.From})
		}
	}
	for _, step := range f.latest {
		f.wait(step, steps[len(steps)-1].At)
	}
	slices.SortStableFunc(f.points, func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Trigger.Client, b.Trigger.Client), cmp.Compare(a.Class, b.Class))
	})
	return f.points
}

func newPoint(kind PointKind, step survey.Step, what string) Point {
	from := step.From
	doing := cmp.Or(step.Call, "background")
	if step.Call == "" && step.Holding {
		doing = "hold"
	}
	p := Point{Kind: kind, Class: doing + ": " + what, Step: doing + ": " + what, At: step.At, Holding: step.Holding}
	p.Trigger = schedule.Fault{Client: step.Node, At: from.Anchor, Round: from.Round, Visit: from.Number, Link: schedule.LockLink}
	return p
}

func (f *pointFinder) anchor(step survey.Step, steps []survey.Step) {
	kinds := map[schedule.Anchor]PointKind{schedule.AtStart: Start, schedule.AtWork: Work, schedule.AtGrant: Edge, schedule.AtBeforeWrite: Edge}
	anchor := step.From.Anchor
	if schedule.IsCall(anchor) && !schedule.CallsResource(anchor) && anchor != schedule.AtOpen {
		step.Call = string(anchor)
		f.latest[visit{step.Node, step.From}] = step
	}
	kind, isPoint := kinds[anchor]
	if !isPoint {
		return
	}
	p := newPoint(kind, step, string(anchor))
	if kind == Start {
		p.Offsets = offsets(step.Node, steps)
	}
	f.points = append(f.points, p)
}

// offsets returns the times by which the other nodes were later than one node, in their first visit to open and to acquire.
func offsets(node string, steps []survey.Step) (found []time.Duration) {
	for _, anchor := range []schedule.Anchor{schedule.AtOpen, schedule.AtAcquire} {
		first := map[string]time.Duration{}
		for _, step := range slices.Backward(steps) {
			if step.Kind == survey.Anchor && step.From.Anchor == anchor {
				first[step.Node] = step.At
			}
		}
		for _, at := range first {
			found = append(found, (at - first[node]).Round(time.Millisecond))
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(d time.Duration) bool { return d == 0 })
}

func (f *pointFinder) request(step survey.Step) {
	from, shape := visit{step.Node, step.From}, f.exchange(step)
	kind, known := requestKinds[step.Line.Kind]
	if !known {
		kind = Command
	}
	p := newPoint(kind, step, shape)
	p.Routine = kind == Handshake || step.Line.Kind == trace.Heartbeat
	if !p.Routine {
		f.wait(step, step.At)
		p.First = f.previous[from] == ""
		p.Class += " after " + cmp.Or(f.previous[from], "nothing")
		f.previous[from] = shape
	}
	if step.Call != "" && (!p.Routine || f.latest[from].Kind == survey.Anchor) {
		f.latest[from] = step
	}
	if kind == Handshake {
		p.Class, p.Step = "handshake", "handshake"
	}
	if step.Server == f.servers {
		p.Kind, p.Class, p.Step, p.Trigger.Link = Store, step.Call, step.Call, schedule.ResourceLink
	}
	p.Server, p.Sent = step.Server, step.Sent
	if sum(step.Sent) > schedule.MaxMessage {
		delete(f.asked, from)
		return
	}
	if step.Call != "" && !p.Routine && p.Kind != Store {
		f.asked[from] = len(f.points)
	}
	f.points = append(f.points, p)
}

// endCall sets a call's last request apart. The look that finds the lock free and the look
// that finds a rival ahead can have answers of one shape, and only what follows tells them apart.
func (f *pointFinder) endCall(call visit) {
	if last, ok := f.asked[call]; ok {
		f.points[last].Class += ", last"
	}
	delete(f.asked, call)
	delete(f.latest, call)
}

// wait adds a point if the call that step is in has sent nothing for a while, by a given time.
func (f *pointFinder) wait(step survey.Step, now time.Duration) {
	last, isOut := f.latest[visit{step.Node, step.From}]
	if !isOut || last.Server == f.servers {
		return
	}
	// A poll's sleep can be short, so a third of that time is enough.
	silent := now - last.At
	if silent < waitAfter/3 {
		return
	}
	after := "nothing" // as for another worker of the node, or for a connection
	if last.Kind == survey.Request {
		after = f.exchange(last)
	}
	f.waitingAt(last, "wait after "+after, last.At+min(waitAfter, silent/2))
}

// giveUp adds a point just short of the deadline of an acquire that returned no sooner, so that what it does to give up meets a fresh fault.
func (f *pointFinder) giveUp(returned survey.Step) {
	deadline := returned.From.At + f.patience
	if returned.From.Anchor == schedule.AtAcquire && returned.At > deadline-past {
		f.waitingAt(returned, "about to give up", deadline-past)
	}
}

// waitingAt adds a point at a time in the call that step is in.
func (f *pointFinder) waitingAt(step survey.Step, what string, at time.Duration) {
	p := newPoint(Wait, step, what)
	p.Trigger.After = (at - step.From.At).Round(time.Millisecond)
	p.At = step.From.At + p.Trigger.After
	f.points = append(f.points, p)
}

// code adds a point in the lock's own code. A pause begins after a clock read, so the point before that is one too.
func (f *pointFinder) code(step survey.Step) {
	p := newPoint(Code, step, "at "+step.Site)
	p.Trigger.Point = step.Point
	f.points = append(f.points, p)
	if step.ReadsClock && step.AfterPoint && step.Point > 1 {
		p.Class += ", before it"
		p.Step, p.Trigger.Point = p.Class, step.Point-1
		f.points = append(f.points, p)
	}
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
