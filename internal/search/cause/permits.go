package cause

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A semaphore may keep all its permits in one entry, a pool: as a list of their owners, or as a count. Each permit
// is then given a life of its own. It keeps its pool's name, by which requests know it, and its kind tells it from the rest.

const permitKind = "permit "

func isPermit(e *trace.Entry) bool { return strings.HasPrefix(e.Kind, permitKind) }

// A part is a change to a permit, or to an entry that is no pool. origin is the change in the trace that it comes of.
type part struct {
	trace.Change
	origin *trace.Change
}

// A permit is one hold's share of a pool.
type permit struct {
	// owner is its value in a list, and op the acquire that made it.
	owner string
	op    int
	parts []part
}

// splitPermits returns the trace's changes with those of each pool replaced by its permits', and the index of the origin of each.
func (a *analysis) splitPermits() (changes []trace.Change, origins []int) {
	lives := a.trace.Lives()
	permits, pools, unread := make([][]*permit, len(lives)), map[place]bool{}, map[place]bool{}
	for n, life := range lives {
		p := pool{analysis: a, life: life}
		read := p.read()
		at := placeOf(life[0])
		permits[n], pools[at], unread[at] = p.all, pools[at] || p.shared, unread[at] || !read
	}
	var parts []part
	for n, life := range lives {
		at := placeOf(life[0])
		if pools[at] && !unread[at] {
			for _, p := range permits[n] {
				parts = append(parts, p.parts...)
			}
			continue
		}
		for _, c := range life {
			parts = append(parts, part{*c, c})
		}
	}
	index := map[*trace.Change]int{}
	for i := range a.trace.Changes {
		index[&a.trace.Changes[i]] = i
	}
	slices.SortStableFunc(parts, func(x, y part) int {
		return cmp.Or(cmp.Compare(x.At, y.At), cmp.Compare(index[x.origin], index[y.origin]))
	})
	for _, p := range parts {
		changes, origins = append(changes, p.Change), append(origins, index[p.origin])
	}
	return changes, origins
}

// A pool reads the permits off one life of an entry.
type pool struct {
	*analysis
	life      trace.Life
	all, held []*permit
	// shared says that the entry has had two permits at once.
	shared bool
	// step is what an acquire adds to a count.
	step int64
}

// read reports false if some change cannot be put down to particular permits.
func (p *pool) read() bool {
	for n, c := range p.life {
		before := ""
		if n > 0 {
			before = p.life[n-1].Entry.Value
		}
		_, err := strconv.ParseInt(c.Entry.Value, 10, 64)
		switch {
		case c.Step == trace.Removed:
			p.endAll(c, func(*permit) bool { return true })
		case strings.Contains(c.Entry.Value, "…"): // it is cut short
			return false
		case err != nil:
			p.readList(c, before)
		case !p.readCount(c, before):
			return false
		}
		if c.Why == trace.ByJump {
			p.updateAll(c, func(*permit) bool { return true })
		}
		p.shared = p.shared || len(p.held) > 1
	}
	return true
}

// readList follows a list of owners. An owner is a value that an acquire sent, and that was not in the list before.
func (p *pool) readList(c *trace.Change, before string) {
	const shortest = 5
	old, now := words(before), words(c.Entry.Value)
	p.endAll(c, func(held *permit) bool { return !slices.Contains(now, held.owner) })
	request := p.author(c)
	if request == nil {
		return
	}
	sent := words(request.Text)
	p.updateAll(c, func(held *permit) bool { return slices.Contains(sent, held.owner) })
	i := slices.IndexFunc(now, func(word string) bool {
		return len(word) >= shortest && !isTimeOfDay(word) && slices.Contains(sent, word) && !slices.Contains(old, word)
	})
	if i >= 0 && request.Call == trace.Acquire {
		p.begin(c, now[i], now[i])
	}
}

// readCount follows a count, which an acquire moves by one step, and which only a call of the same grant may move back.
func (p *pool) readCount(c *trace.Change, before string) bool {
	request := p.author(c)
	if before == c.Entry.Value || c.Why == trace.BySetup {
		return true
	}
	if request == nil || request.Op == none {
		return false
	}
	old, _ := strconv.ParseInt(before, 10, 64)
	now, _ := strconv.ParseInt(c.Entry.Value, 10, 64)
	op := &p.Ops[request.Op]
	own := func(held *permit) bool { return p.Ops[held.op].Grant == op.Grant }
	if slices.ContainsFunc(p.held, own) {
		p.endAll(c, own)
		p.step = cmp.Or(p.step, old-now)
		return old-now == p.step
	}
	if c.Step != trace.Created {
		p.step = cmp.Or(p.step, now-old)
	}
	p.begin(c, "", "for grant "+op.Grant)
	takes := c.Step == trace.Created || now-old == p.step
	return op.Kind == history.Acquire && takes
}

// begin adds the permit that c made. label tells it from the others.
func (p *pool) begin(c *trace.Change, owner, label string) {
	first := part{*c, c}
	first.Step, first.Entry = trace.Created, trace.Entry{Kind: permitKind + label + " in the " + c.Entry.Kind, Name: c.Entry.Name, Value: owner}
	held := &permit{owner: owner, op: p.author(c).Op, parts: []part{first}}
	p.all, p.held = append(p.all, held), append(p.held, held)
}

// add gives the permit a step that c made, and returns it.
func (held *permit) add(c *trace.Change, step trace.Step) *part {
	next := part{*c, c}
	next.Step, next.Entry = step, held.parts[0].Entry
	held.parts = append(held.parts, next)
	return &held.parts[len(held.parts)-1]
}

func (p *pool) updateAll(c *trace.Change, touched func(*permit) bool) {
	for _, held := range p.held {
		if touched(held) {
			held.add(c, trace.Updated)
		}
	}
}

func (p *pool) endAll(c *trace.Change, ended func(*permit) bool) {
	p.held = slices.DeleteFunc(p.held, func(held *permit) bool {
		if !ended(held) {
			return false
		}
		p.end(held, c)
		return true
	})
}

// end removes a permit. If its time was up, then it expired, whichever request cleared it away.
func (p *pool) end(held *permit, c *trace.Change) {
	request, due := p.author(c), p.due(held)
	named := request != nil && slices.Contains(words(request.Text), held.owner)
	last := held.add(c, trace.Removed)
	switch {
	case c.Why == trace.ByExpiry:
		for n := range held.parts {
			held.parts[n].Entry.Expires = held.parts[n].origin.Entry.Expires
		}
	case request != nil && held.owner != "" && !named && c.At >= due-time.Millisecond:
		last.Why, last.By = trace.ByExpiry, none
		if !p.outlasted(c, due) {
			last.At = min(due, c.At)
		}
		for n := range held.parts {
			held.parts[n].Entry.Expires = last.At
		}
	}
}

// due is when a permit's last lease ends, by the time at which the request for that reached the server.
func (p *pool) due(held *permit) time.Duration {
	for _, last := range slices.Backward(held.parts) {
		if last.Why == trace.ByRequest && held.op != none && holds.TTL(&p.Ops[held.op]) != 0 {
			return last.At + holds.TTL(&p.Ops[held.op])
		}
	}
	return history.Never
}

// outlasted reports whether an acquire met the pool after a permit was due, and before the change that removed the permit.
func (p *pool) outlasted(c *trace.Change, due time.Duration) bool {
	return slices.ContainsFunc(p.trace.Messages, func(m trace.Message) bool {
		between := due+claimSlack < m.Arrived && m.Arrived < c.At
		return between && !m.Reply && m.Call == trace.Acquire && isCommand(&m) && m.Names(&c.Entry) && m.Op != p.author(c).Op
	})
}
