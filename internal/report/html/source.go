package html

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A source is the whole trace of one case, and how near each part of it is to the case's findings.
type source struct {
	*trace.Trace
	ops []history.Op
	// timed says that the messages do not name their calls, as in an old shard file.
	timed bool
	// byOp has each call's messages. If timed is set, it is filled as calls are asked for.
	byOp map[int][]int
	// severalConns is the set of the nodes and servers that had more than one connection between them.
	severalConns map[[2]string]bool
	// distance is zero for a message that matters to a cause. For any other it is more
	// than the number of messages between it and the nearest that a story tells of.
	distance []int
	// causal is the set of the changes that matter to a cause.
	causal map[int]bool
	// moments are the times at which the findings begin.
	moments []time.Duration
}

func newSource(t *trace.Trace, ops []history.Op) *source {
	src := &source{
		Trace: t, ops: ops, timed: true,
		byOp: map[int][]int{}, severalConns: map[[2]string]bool{}, causal: map[int]bool{},
	}
	for i := range t.Messages {
		m := &t.Messages[i]
		src.distance = append(src.distance, len(t.Messages)+1)
		if m.Conn > 1 {
			src.severalConns[[2]string{m.Node, m.Server}] = true
		}
		if m.Call != "" {
			src.timed = false
			src.byOp[m.Op] = append(src.byOp[m.Op], i)
		}
	}
	return src
}

// attendTo brings what a finding tells of to the front of what a page keeps.
func (src *source) attendTo(s *subject) {
	src.moments = append(src.moments, s.From)
	for _, i := range s.blame.changes {
		src.causal[i] = true
	}
	if len(src.Messages) == 0 {
		return
	}
	told := []int{src.messageAt(s.From)}
	for _, op := range storySteps(s, maxSteps) {
		told = append(told, ends(src.messagesOf(op), 1)...)
	}
	d := src.distance
	for _, i := range told {
		d[i] = min(d[i], 1)
	}
	for _, i := range s.blame.messages {
		d[i] = 0
	}
	for i := 1; i < len(d); i++ {
		d[i] = min(d[i], d[i-1]+1)
	}
	for i := len(d) - 2; i >= 0; i-- {
		d[i] = min(d[i], d[i+1]+1)
	}
}

// messageAt returns the first message that was sent at or after a time, or else the last. There must be one.
func (src *source) messageAt(at time.Duration) int {
	return sort.Search(len(src.Messages)-1, func(i int) bool { return src.Messages[i].Sent >= at })
}

// distanceAt is the distance of something other than a message, which is never zero.
func (src *source) distanceAt(at time.Duration) int {
	if len(src.Messages) == 0 {
		return 1
	}
	return max(1, src.distance[src.messageAt(at)])
}

// nearest returns, in order, the numbers below n that have the least distances:
// limit of them, or all whose distance is zero if those are more.
func nearest(n, limit int, distance func(int) int) []int {
	order, distances := make([]int, n), make([]int, n)
	needed := 0
	for i := range n {
		order[i], distances[i] = i, distance(i)
		if distances[i] == 0 {
			needed++
		}
	}
	if n <= limit {
		return order
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(distances[i], distances[j]), cmp.Compare(i, j)) })
	order = order[:max(limit, needed)]
	slices.Sort(order)
	return order
}

// pair returns a request's first answer or an answer's request, or trace.None.
func (src *source) pair(i int) int {
	m := &src.Messages[i]
	if m.Kind == "" || !isIndex(m.Pair, src.Messages) || src.Messages[m.Pair].Reply == m.Reply {
		return trace.None
	}
	return m.Pair
}

// author returns the message that made a change, or nil.
func (src *source) author(c *trace.Change) *trace.Message {
	if !isIndex(c.By, src.Messages) {
		return nil
	}
	return &src.Messages[c.By]
}

// messagesOf returns the messages of an operation, in order.
func (src *source) messagesOf(op int) []int {
	list, known := src.byOp[op]
	if known || !src.timed {
		return list
	}
	call := &src.ops[op]
	if !slices.Contains([]history.Kind{history.Fault, history.Expire, history.Check, history.Stop}, call.Kind) {
		for i := range src.Messages {
			if isDuring(&src.Messages[i], call) {
				list = append(list, i)
			}
		}
	}
	src.byOp[op] = list
	return list
}

// isDuring reports whether m is of op's node, and was sent while op was out or is a reply that arrived then.
func isDuring(m *trace.Message, op *history.Op) bool {
	sent := op.Call <= m.Sent+stampSlack && m.Sent+stampSlack < op.Return
	arrived := m.Reply && op.Call < m.Arrived && m.Arrived <= op.Return && !m.Lost()
	during := sent || arrived
	return during && m.Node == holds.Node(op)
}

// stampSlack allows for the nanoseconds that part a history's simultaneous stamps,
// which the wire's times lack. A message that is sent as one call returns and the
// next is made belongs to the next.
const stampSlack = 1000
