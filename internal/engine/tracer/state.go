package tracer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/trace"
)

// A server is a Server, and what has been read of its state.
type server struct {
	Server
	name   string
	lanes  []*lane // its own, and then its members' if it is a cluster
	shards map[int]shard

	failure string           // why its state could not be read
	stale   bool             // it has taken a step since it was read
	arrived *network.Message // the request of that step, if it had one
	stepAt  time.Duration
	latest  *network.Message // the last request to arrive
	working bool             // it had a request in hand when it was read
	readAt  time.Duration
	expires time.Duration // the earliest time at which an entry is due to, or zero
}

// A shard is some of a server's entries, as they were last read from a member that had the say over them.
type shard struct {
	entries []driver.Entry
	readAt  time.Duration
}

// A lane is the state of a server or of a member over time.
type lane struct {
	trace.Lane
	entries map[trace.Identity]trace.Entry
	steps   []step
	// revision and decided are of the member that it was last compared with.
	revision int64
	decided  bool
}

// A step is a change whose reason has yet to be worked out.
type step struct {
	trace.Change
	seenAt  time.Duration
	arrived *network.Message
	// decides says that the lane's member had the say then.
	decides bool
	// named is the name of the lane's member in a topology, where clients may write to one that does not have the say.
	named string
	// isPrimary says that the member took itself for one as the step began or ended, and so copied nobody.
	isPrimary bool
	// tookOver says that the member had only just come to have it.
	tookOver bool
	// retimed says that only the expiry of the entry's session changed.
	retimed bool
	// The change came after one revision and by another, if the server has revisions.
	after, by int64
}

// Warnings says of each server whose state could not be read why not.
func (t *Tracer) Warnings() (warnings []string) {
	for _, s := range t.servers {
		if s.failure != "" {
			warnings = append(warnings, s.failure)
		}
	}
	return warnings
}

// Touch says that a server has taken a step of its own, or with nil that any may have.
func (t *Tracer) Touch(host *network.Host) {
	if t == nil {
		return
	}
	for _, s := range t.servers {
		s.stale = s.stale || host == nil || host == s.Host
	}
}

// Settled reads the state of each server that may have changed, and reports whether there was one.
func (t *Tracer) Settled() (some bool) {
	t.steps.Add(1)
	now := t.now()
	for _, s := range t.servers {
		overdue := s.expires != 0 && s.expires <= now && s.readAt < now
		// A server may take a moment over a request, and has nobody to answer if the caller has hung up.
		finishing := s.working && s.readAt < now && !s.stale
		s.stepAt = now
		if finishing {
			s.stepAt, s.arrived = s.readAt, s.latest
		}
		mayDiffer := s.stale || overdue || finishing
		if t.started && s.Inspector != nil && mayDiffer {
			s.read(now)
			some = true
		}
		s.stale, s.arrived = false, nil
	}
	return some
}

func (s *server) read(now time.Duration) {
	members, err := s.Inspector.Inspect()
	if err != nil {
		s.Inspector, s.lanes = nil, nil
		s.failure = fmt.Sprintf("the state of %s could not be read, so no cause rests on it: %v", s.name, err)
		return
	}
	if s.lanes == nil {
		s.addLanes(len(members))
	}
	own := s.lanes[0]
	s.readOwn(members, now)
	for i, m := range members {
		if len(members) > 1 {
			l := s.lanes[1+i]
			l.setRole(m.Role, now)
			s.compare(l, m, now, m.Decides && !l.decided)
			// In a topology a primary that is down keeps the say, until another takes it.
			l.decided = m.Decides || l.decided && l.Named && m.Role == trace.Down
		}
	}
	s.readAt, s.expires = now, 0
	s.working = slices.ContainsFunc(members, func(m driver.Member) bool { return m.Working })
	for _, e := range own.entries {
		if e.Expires != 0 {
			s.expires = min(cmp.Or(s.expires, history.Never), e.Expires)
		}
	}
}

// readOwn brings the server's own lane up to date. It has the entries of the member that has the say in each shard, or that last had it.
func (s *server) readOwn(members []driver.Member, now time.Duration) {
	role, whole, tookOver := trace.Down, driver.Member{}, false
	for i, m := range members {
		if m.Role != trace.Down {
			role = ""
		}
		if m.Decides && m.Role != trace.Down {
			s.shards[m.Shard], whole.Decides, whole.Revision = shard{m.Entries, now}, true, m.Revision
			tookOver = tookOver || len(members) > 1 && !s.lanes[1+i].decided
		}
	}
	for _, part := range s.shards {
		whole.Entries = slices.Grow(whole.Entries, len(part.entries))
		for _, e := range part.entries {
			e.Left -= now - part.readAt
			whole.Entries = append(whole.Entries, e)
		}
	}
	if whole.Decides {
		s.compare(s.lanes[0], whole, now, tookOver)
	}
	s.lanes[0].setRole(role, now)
}

func (s *server) addLanes(members int) {
	s.shards = map[int]shard{}
	s.lanes = []*lane{{Lane: trace.Lane{Server: s.name}}}
	for i := 0; members > 1 && i < members; i++ {
		l := &lane{Lane: trace.Lane{Server: s.name, Member: fmt.Sprint("member ", i)}}
		if s.Members != nil {
			l.Member, l.Named = s.Members[i], true
		}
		s.lanes = append(s.lanes, l)
	}
}

// name is that by which a message names the lane's member, or empty.
func (l *lane) name() string {
	if l.Named {
		return l.Member
	}
	return ""
}

func (l *lane) setRole(name string, now time.Duration) {
	before := ""
	if len(l.Roles) > 0 {
		before = l.Roles[len(l.Roles)-1].Name
	}
	if name != before {
		l.Roles = append(l.Roles, trace.Role{From: now, Name: name})
	}
}

// wasPrimaryAt reports whether the lane's member is a primary, or was one until now.
func (l *lane) wasPrimaryAt(now time.Duration) bool {
	for _, r := range slices.Backward(l.Roles) {
		if r.Name == trace.Primary || r.From < now {
			return r.Name == trace.Primary
		}
	}
	return false
}

// expirySlack allows for a server that counts whole milliseconds.
const expirySlack = 2 * time.Millisecond

// compare adds a step for each entry in which a member differs from the lane.
func (s *server) compare(l *lane, m driver.Member, now time.Duration, tookOver bool) {
	if m.Role == trace.Down {
		return
	}
	found := make(map[trace.Identity]trace.Entry, len(m.Entries))
	var changes []trace.Change
	for _, raw := range m.Entries {
		e := entryOf(raw, now)
		before, existed := l.entries[e.Identity()]
		if existed && (e.Expires-before.Expires).Abs() <= expirySlack {
			e.Expires = before.Expires
		}
		found[e.Identity()] = e
		if !existed {
			changes = append(changes, trace.Change{At: now, Step: trace.Created, Entry: e})
		} else if e != before {
			changes = append(changes, trace.Change{At: now, Step: trace.Updated, Entry: e})
		}
	}
	for e := range maps.Values(l.entries) {
		if _, stays := found[e.Identity()]; !stays {
			changes = append(changes, trace.Change{At: now, Step: trace.Removed, Entry: e})
		}
	}
	slices.SortFunc(changes, compareChanges)
	for _, c := range changes {
		c.By = trace.None
		expired := c.Step == trace.Removed && c.Entry.Expires != 0 && c.Entry.Expires <= now
		if !expired {
			c.At = s.stepAt
		}
		if l.entries == nil {
			c.Why = trace.BySetup
		}
		before := l.entries[c.Entry.Identity()]
		before.Expires = c.Entry.Expires
		l.steps = append(l.steps, step{
			Change: c, seenAt: c.At, arrived: s.arrived, decides: m.Decides, tookOver: tookOver, named: l.name(), isPrimary: l.wasPrimaryAt(now),
			retimed: c.Step == trace.Updated && c.Entry.Session != "" && before == c.Entry, after: l.revision, by: m.Revision,
		})
	}
	l.entries, l.revision = found, m.Revision
}

// compareChanges orders the changes of one step: removals first, and then by name.
func compareChanges(a, b trace.Change) int {
	order := []trace.Step{trace.Removed, trace.Updated, trace.Created}
	return cmp.Or(
		cmp.Compare(slices.Index(order, a.Step), slices.Index(order, b.Step)),
		cmp.Compare(a.Entry.Name, b.Entry.Name), cmp.Compare(a.Entry.Kind, b.Entry.Kind),
		cmp.Compare(a.Entry.Node, b.Entry.Node), cmp.Compare(a.Entry.Conn, b.Entry.Conn),
	)
}

func entryOf(raw driver.Entry, now time.Duration) trace.Entry {
	e := raw.Entry
	e.Value = Address.ReplaceAllString(e.Value, "server")
	if raw.Expiring {
		e.Expires = max(now+min(raw.Left, history.Never/2), 1)
	}
	if raw.Client != nil {
		conn := network.ConnOf(raw.Client)
		e.Node, e.Conn = conn.Node(), conn.Number()
		e.Session = fmt.Sprintf("connection %d", e.Conn)
	}
	return e
}

// remove carries out a removal, if its entry is there.
func (t *Tracer) remove(r Removal) {
	s := t.servers[slices.IndexFunc(t.servers, func(s *server) bool { return s.name == r.Server })]
	if s.Inspector == nil || s.lanes == nil {
		return
	}
	e, there := s.lanes[0].entries[r.Entry.Identity()]
	if !there {
		return
	}
	t.Intervened++
	s.stale = true
	if e.Conn == 0 {
		s.Fail(s.Inspector.Remove(e))
		return
	}
	on := func(p *packet) bool { return p.server == s && p.Conn.Node() == e.Node && p.Conn.Number() == e.Conn }
	t.packets[slices.IndexFunc(t.packets, on)].Conn.End()
}
