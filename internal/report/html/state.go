package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// maxEntryRows bounds the entries that one lane shows at one time, apart from those of a cause.
const maxEntryRows = 12

// A state is a stretch of an entry's life in which nothing but its expiry changed.
type state struct {
	// changes begins with the one that made the state. The others moved its expiry.
	changes trace.Life
	// next is the change that ended the state, or nil.
	next *trace.Change
}

func (s state) span() timeline.Span {
	if s.next == nil {
		return timeline.Span{From: s.changes[0].At, To: history.Never}
	}
	return timeline.Span{From: s.changes[0].At, To: s.next.At}
}

// statesOf splits a life into its states.
func statesOf(life trace.Life) (states []state) {
	start := 0
	for n := 1; n <= len(life); n++ {
		if n == len(life) {
			if life[start].Step != trace.Removed {
				states = append(states, state{changes: life[start:]})
			}
			break
		}
		renewed := life[start].Entry
		renewed.Expires = life[n].Entry.Expires
		if life[n].Step == trace.Removed || life[n].Entry != renewed {
			states = append(states, state{life[start:n], life[n]})
			start = n
		}
	}
	return states
}

// A statePainter turns the lives of a trace's entries into marks.
type statePainter struct {
	*excerpt
	// numbers has the index of each change that matters to a cause.
	numbers map[*trace.Change]int
	// writers has the client that first wrote each name and value, for the copies that no request made.
	writers map[[3]string]string
	lanes   []laneMarks
}

// laneMarks is what one lane shows.
type laneMarks struct {
	changes []*mark
	rows    []entryRow
}

// An entryRow is a track that lives share, one after another.
type entryRow struct {
	marks []*mark
	// last is the latest life in it.
	last trace.Life
}

// addTracks draws up to limit states, those nearest to the findings.
func (x *excerpt) addTracks(limit int) {
	p := &statePainter{
		excerpt: x, numbers: map[*trace.Change]int{}, writers: map[[3]string]string{}, lanes: make([]laneMarks, len(x.Lanes)),
	}
	for i := range x.Changes {
		p.note(i)
	}
	var states []state
	var lives []trace.Life // that of each state
	for _, life := range x.Lives() {
		if isIndex(life[0].Lane, x.Lanes) {
			for _, s := range statesOf(life) {
				states, lives = append(states, s), append(lives, life)
			}
		}
	}
	drawn := 0
	for _, n := range nearest(len(states), limit, func(n int) int { return p.distanceOf(states[n]) }) {
		if p.place(states[n], lives[n]) {
			drawn++
		}
	}
	if drawn < len(states) {
		x.omitted = append(x.omitted, fmt.Sprintf("The servers' lanes have %d of their %d bars.", drawn, len(states)))
	}
	for n, l := range p.lanes {
		tracks := [][]*mark{x.roleMarks(x.Lanes[n], limit/10)}
		for _, row := range l.rows {
			tracks = append(tracks, row.marks)
		}
		x.Tracks = append(x.Tracks, withMarks(append(tracks, l.changes)))
	}
}

// note records whether change i matters to a cause, and who wrote its value.
func (p *statePainter) note(i int) {
	c := &p.Changes[i]
	if p.causal[i] {
		p.numbers[c] = i
	}
	by := p.author(c)
	if by != nil && isIndex(c.Lane, p.Lanes) && c.Step != trace.Removed && p.writers[p.written(c)] == "" {
		p.writers[p.written(c)] = cmp.Or(by.Client, by.Node)
	}
}

func (p *statePainter) written(c *trace.Change) [3]string {
	return [3]string{p.Lanes[c.Lane].Server, c.Entry.Name, c.Entry.Value}
}

// blamedIn returns the indices of those of some changes that matter to a cause.
func (p *statePainter) blamedIn(changes ...*trace.Change) (indices []int) {
	for _, c := range changes {
		if i, matters := p.numbers[c]; matters {
			indices = append(indices, i)
		}
	}
	return indices
}

func (p *statePainter) distanceOf(s state) int {
	span := s.span()
	switch {
	case len(p.blamedIn(s.changes...))+len(p.blamedIn(s.next)) > 0:
		return 0
	case slices.ContainsFunc(p.moments, func(at time.Duration) bool { return span.Meets(instant(at)) }):
		return 1
	}
	return 1 + min(p.distanceAt(span.From), p.distanceAt(span.To))
}

// place adds the marks of a state, and reports whether its lane had a row for it. It must be given
// lives in the order of their creation. A life takes the row that its name last had, or else the first that is free.
func (p *statePainter) place(s state, life trace.Life) bool {
	l := &p.lanes[life[0].Lane]
	free := func(r entryRow) bool { return r.last.End() <= life[0].At }
	n := slices.IndexFunc(l.rows, func(r entryRow) bool { return r.last[0] == life[0] })
	if n < 0 {
		n = slices.IndexFunc(l.rows, func(r entryRow) bool { return free(r) && r.last[0].Entry.Name == life[0].Entry.Name })
	}
	if n < 0 {
		n = slices.IndexFunc(l.rows, free)
	}
	if n < 0 {
		if len(l.rows) >= maxEntryRows && p.distanceOf(s) > 0 {
			return false
		}
		n, l.rows = len(l.rows), append(l.rows, entryRow{})
	}
	l.rows[n] = entryRow{append(l.rows[n].marks, p.stateMark(s)), life}
	first := s.changes[0]
	if first.Step == trace.Updated && len(p.blamedIn(first)) > 0 {
		l.changes = append(l.changes, p.changeMark(first))
	}
	if s.next != nil && s.next.Step == trace.Removed {
		unasked := s.next.Why != trace.ByRequest && s.next.Why != trace.ByReplication
		if unasked || len(p.blamedIn(s.next)) > 0 {
			l.changes = append(l.changes, p.changeMark(s.next))
		}
	}
	return true
}

// owner names whose an entry is after a change: its connection's, its writer's or its session's. It may be empty.
func (p *statePainter) owner(c *trace.Change) string {
	by := p.author(c)
	switch {
	case c.Entry.Conn != 0:
		return connection(&c.Entry)
	case by != nil:
		return timeline.Name(cmp.Or(by.Client, by.Node))
	}
	return timeline.Name(cmp.Or(c.Entry.Node, p.writers[p.written(c)]))
}

func (p *statePainter) stateMark(s state) *mark {
	first, last := s.changes[0], s.changes[len(s.changes)-1]
	e, owner := &last.Entry, p.owner(first)
	kind, prefix, expiry := "entry", owner+": ", ""
	switch {
	case e.Waiting:
		kind, prefix = "queued", cmp.Or(owner, "a session")+" waits for "
	case owner == "":
		prefix = ""
	}
	if e.Expires != 0 {
		expiry = ", expires at " + timeline.Seconds(e.Expires, 1)
	}
	full, short := prefix+entryName(e)+valueSuffix(e), prefix+tail(e.Name)
	m := newMark(kind, s.span(), full,
		full+expiry, short+valueSuffix(e)+expiry, short+expiry, short, owner, timeline.Name(e.Node))
	m.Changes = slices.Concat(p.blamedIn(s.changes...), p.blamedIn(s.next))
	m.Details = append(m.Details, changeSentence(first, p.author(first)))
	if len(s.changes) > 1 {
		m.Details = append(m.Details,
			"Its expiry was moved "+count(len(s.changes)-1, "time")+". Last: "+changeSentence(last, p.author(last)))
	}
	m.Details = append(m.Details, sentences(entryFacts(e))...)
	if s.next != nil {
		m.Details = append(m.Details, changeSentence(s.next, p.author(s.next)))
	}
	return m
}

// tail shortens a name from its start, since a path's last part tells it from its neighbours.
func tail(name string) string {
	const most = 20
	letters := []rune(name)
	if len(letters) <= most {
		return text.Safe(name)
	}
	end := string(letters[len(letters)-most+1:])
	return "…" + text.Safe(end[max(strings.IndexByte(end, '/'), 0):])
}

func (p *statePainter) changeMark(c *trace.Change) *mark {
	kind, by := "changed", p.author(c)
	if c.Step == trace.Removed {
		kind = "removed"
	}
	what := stepWord(c) + " " + reason(c, by)
	m := newMark(kind, instant(c.At), capital(changePhrase(c)), tail(c.Entry.Name)+" "+what, what)
	m.Details = append([]string{changeSentence(c, by)}, sentences(entryFacts(&c.Entry))...)
	m.Changes = p.blamedIn(c)
	return m
}

// roleMarks marks what a server or a member was at each time, except for a single server that is up.
func (x *excerpt) roleMarks(l trace.Lane, limit int) (marks []*mark) {
	for _, n := range x.pickRoles(l, limit) {
		role, label := l.Roles[n], roleLabel(l.Roles, n)
		span := timeline.Span{From: role.From, To: history.Never}
		if n+1 < len(l.Roles) {
			span.To = l.Roles[n+1].From
		}
		kind := "role"
		if role.Name == trace.Down {
			kind = "down"
		}
		if role.Name != "" {
			marks = append(marks, newMark(kind, span, timeline.Name(l.Name())+": "+label, label))
		}
	}
	return marks
}
