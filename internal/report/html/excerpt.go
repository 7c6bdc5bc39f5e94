package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/trace"
)

// An excerpt is the part of a case's trace that a page has room for. All the findings of the case share it.
type excerpt struct {
	*source `json:"-"`
	// Parties are the columns of the sequence diagram, and Events its rows, in time order.
	Parties []party `json:"parties"`
	Events  events  `json:"events"`
	// Tracks has what each of the trace's lanes held. Their times count from zero.
	Tracks [][][]*mark `json:"tracks"`

	// ofMessage has the events that show each message that was kept, and ofChange that of each change.
	ofMessage map[int][]*event
	ofChange  map[int]*event
	// omitted has a sentence on each kind of thing that was left out.
	omitted []string
}

// A party is a node or a server.
type party struct {
	Name   string `json:"name"`
	Server bool   `json:"server"`
}

// How many of each thing an excerpt keeps, for each operation that a timeline may have.
const (
	messagesPerOp = 20
	changesPerOp  = 2
)

// newExcerpt keeps what is nearest to the findings. With a budget of zero it keeps only what matters to their causes.
func newExcerpt(src *source, budget int) *excerpt {
	x := &excerpt{source: src, Parties: []party{}, ofMessage: map[int][]*event{}, ofChange: map[int]*event{}}
	for _, l := range src.Lanes {
		x.party(l.Server, true)
	}
	if len(src.Messages) > 0 {
		x.addFaults(budget / 5)
	}
	x.addMessages(x.pickMessages(budget * messagesPerOp))
	x.addRoles(budget / 10)
	x.addChanges(budget * changesPerOp)
	slices.SortStableFunc(x.Events, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	for n, e := range x.Events {
		e.index = n
	}
	x.addTracks(budget)
	return x
}

// party returns the number of a node or a server, which it adds if it is new.
func (x *excerpt) party(name string, server bool) int {
	p := party{timeline.Name(name), server}
	if !slices.Contains(x.Parties, p) {
		x.Parties = append(x.Parties, p)
	}
	return slices.Index(x.Parties, p)
}

func (x *excerpt) add(e event) *event {
	x.Events = append(x.Events, &e)
	return &e
}

// leaveOut notes that only some of the things that a plural noun names were kept.
func (x *excerpt) leaveOut(kept, total int, noun string) {
	if kept < total {
		x.omitted = append(x.omitted, fmt.Sprintf("This page has the %d %s nearest to the failure, of %d.", kept, noun, total))
	}
}

// pickMessages says which messages are kept. It never parts a request from its first answer.
func (x *excerpt) pickMessages(limit int) []bool {
	keep := make([]bool, len(x.Messages))
	kept := 0
	for _, i := range nearest(len(x.Messages), limit, func(i int) int { return x.distance[i] }) {
		for ; i != trace.None && !keep[i]; i = x.pair(i) {
			keep[i] = true
			kept++
		}
	}
	x.leaveOut(kept, len(keep), "messages")
	return keep
}

func (x *excerpt) addFaults(limit int) {
	var faults []*history.Op
	for i := range x.ops {
		if x.ops[i].Kind == history.Fault {
			faults = append(faults, &x.ops[i])
		}
	}
	kept := nearest(len(faults), limit, func(n int) int { return x.distanceAt(faults[n].Call) })
	x.leaveOut(len(kept), len(faults), "faults")
	for _, n := range kept {
		op := faults[n]
		// A fault comes before the message that it struck, although its stamp may be a little later.
		start := x.add(event{
			Shape: "fault", Group: "fault", At: op.Call.Truncate(stampSlack), From: x.struck(op), To: trace.None,
			Who: "fault: " + timeline.Name(op.Fault), Text: timeline.Phrase(op),
		})
		if op.Return != history.Never && op.Return-op.Call > stampSlack {
			start.Note = "until " + timeline.Seconds(op.Return, 3)
			start.until = x.add(event{
				Shape: "healed", Group: "fault", At: op.Return.Truncate(stampSlack), From: start.From, To: trace.None,
				Who: "the " + cmp.Or(timeline.Name(op.Fault), timeline.KeyFault) + " ends",
			})
		}
	}
}

// struck returns the party that a fault struck, or trace.None if that is not known.
func (x *excerpt) struck(op *history.Op) int {
	if op.Client != "" {
		return x.party(op.Client, false)
	}
	lane := x.laneStruck(op)
	if lane == trace.None {
		return trace.None
	}
	return x.party(x.Lanes[lane].Server, true)
}

// laneStruck returns the own lane of the server that a server's fault struck, or trace.None.
// A history names that server only in the fault's text, which begins with the name.
func (src *source) laneStruck(op *history.Op) int {
	found := trace.None
	for n, l := range src.Lanes {
		named := strings.HasPrefix(op.Text, l.Server+" ") || strings.HasPrefix(op.Text, l.Server+"'")
		longer := found == trace.None || len(l.Server) > len(src.Lanes[found].Server)
		if named && longer {
			found = n
		}
	}
	return found
}

func (x *excerpt) addRoles(limit int) {
	for _, l := range x.Lanes {
		for _, n := range x.pickRoles(l, limit) {
			role := l.Roles[n]
			if n == 0 && role.Name != trace.Down {
				continue // it began so
			}
			shape := "role"
			if l.Member == "" {
				shape = "change" // the server's own fault says as much
			}
			x.add(event{
				Shape: shape, Group: "change", At: role.From, From: x.party(l.Server, true), To: trace.None,
				Who: timeline.Name(l.Name()), Text: roleLabel(l.Roles, n),
			})
		}
	}
}

func (src *source) pickRoles(l trace.Lane, limit int) []int {
	return nearest(len(l.Roles), limit, func(n int) int { return src.distanceAt(l.Roles[n].From) })
}

func (x *excerpt) addChanges(limit int) {
	kept := nearest(len(x.Changes), limit, func(i int) int {
		if x.causal[i] {
			return 0
		}
		return x.distanceAt(x.Changes[i].At)
	})
	x.leaveOut(len(kept), len(x.Changes), "changes of state")
	for _, i := range kept {
		c := &x.Changes[i]
		if !isIndex(c.Lane, x.Lanes) {
			continue
		}
		l, by := &x.Lanes[c.Lane], x.author(c)
		e := event{
			Shape: "change", Group: "change", At: c.At, From: x.party(l.Server, true), To: trace.None,
			Who: timeline.Name(l.Name()), Text: changePhrase(c), Note: reason(c, by), Origin: entryFacts(&c.Entry),
		}
		switch {
		case l.Member != "":
			e.Group, e.Routine = "member's change", true
		case by != nil && by.Kind == trace.Heartbeat:
			e.Group, e.Routine = "renewal", true
		}
		x.ofChange[i] = x.add(e)
	}
}

// eventsOf returns the numbers of the events that show some messages, in order.
func (x *excerpt) eventsOf(messages ...int) []int {
	numbers := []int{}
	for _, i := range messages {
		for _, e := range x.ofMessage[i] {
			numbers = append(numbers, e.index)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// blamed returns the events of the message that is the cause.
func (x *excerpt) blamed(b blame) []int { return x.eventsOf(b.message) }

// mattering returns the events of a cause's messages, of their answers and of its changes, in order.
func (x *excerpt) mattering(b blame) []int {
	messages := slices.Clone(b.messages)
	for _, i := range b.messages {
		if !x.Messages[i].Reply {
			messages = append(messages, x.pair(i))
		}
	}
	numbers := x.eventsOf(messages...)
	for _, i := range b.changes {
		if e, kept := x.ofChange[i]; kept {
			numbers = append(numbers, e.index)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// traffic is the messages of one call.
type traffic struct {
	Events []int `json:"events"`
	// Omitted counts the messages that the page lacks.
	Omitted int `json:"omitted,omitempty"`
}

func (x *excerpt) trafficOf(op int) traffic {
	messages := x.messagesOf(op)
	t := traffic{Events: x.eventsOf(messages...)}
	for _, i := range messages {
		if len(x.ofMessage[i]) == 0 {
			t.Omitted++
		}
	}
	return t
}
