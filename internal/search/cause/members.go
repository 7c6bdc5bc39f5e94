package cause

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// forgettings has the mechanism of each way in which a server loses what it had.
var forgettings = map[trace.Why]Mechanism{trace.ByRestart: LostInRestart, trace.ByFailover: LostInFailover, trace.ByEviction: Evicted}

// faultBehind returns the fault in which a server lost something, or none. Any that silences a primary can bring a failover on.
func (a *analysis) faultBehind(c *trace.Change) int {
	switch c.Why {
	case trace.ByEviction:
		return a.faultOfServer(a.server(c), c.At, history.FaultEvict)
	case trace.ByRestart:
		return a.faultOfServer(a.server(c), c.At, history.FaultRestart)
	}
	return firstOf(a.faultOfServer(a.server(c), c.At, history.FaultFailover), a.fault("", 0, c.At, history.FaultStall, history.FaultRestart))
}

// promotion returns the member of a change's server that last became a primary by then, and its role. It reports false if none has.
func (a *analysis) promotion(c *trace.Change) (member string, latest trace.Role, found bool) {
	for _, l := range a.trace.Lanes {
		for i := 1; i < len(l.Roles); i++ {
			r := l.Roles[i]
			promoted := r.Name == trace.Primary && l.Roles[i-1].Name != trace.Down
			later := latest.From <= r.From && r.From <= c.At
			demoted := i+1 < len(l.Roles) && l.Roles[i+1].Name != trace.Down && l.Roles[i+1].From <= c.At
			if l.Server == a.server(c) && l.Named && promoted && later && !demoted {
				member, latest, found = l.Member, r, true
			}
		}
	}
	return member, latest, found
}

// promoted names the replica that took over in a change.
func (a *analysis) promoted(c *trace.Change) string {
	member, _, found := a.promotion(c)
	if !found {
		return "the replica"
	}
	return "the replica " + member
}

// strayWrites returns the changes that h's holder made on a member which no longer had the say.
func (a *analysis) strayWrites(h *holds.Hold) (found []*trace.Change) {
	counted := func(c *trace.Change) bool {
		return slices.ContainsFunc(a.trace.Changes, func(own trace.Change) bool { return own.By == c.By && a.trace.Lanes[own.Lane].Member == "" })
	}
	for n := range a.trace.Changes {
		c := &a.trace.Changes[n]
		m, op := a.author(c), a.acquire(h)
		during := op.Call <= c.At && c.At <= min(a.ReleasedAt(h), a.horizon)
		if during && m != nil && isOf(m, op) && a.trace.Lanes[c.Lane].Member != "" && !counted(c) {
			found = append(found, c)
		}
	}
	return found
}

// splitBrain tells of a hold that a deposed primary granted, if one of those involved is such.
func (a *analysis) splitBrain(involved []*holds.Hold) *diagnosis {
	for _, h := range involved {
		writes := slices.DeleteFunc(a.strayWrites(h), func(c *trace.Change) bool { return a.author(c).Op != h.Acquire })
		if len(writes) == 0 || len(a.marks(h)) > 0 {
			continue
		}
		c := writes[len(writes)-1]
		member, role, found := a.promotion(c)
		if !found {
			continue
		}
		d := a.blameCall(LostInFailover, h.Acquire, c.By)
		d.id, d.index, d.missing, d.headline = nil, none, a.message(c.By).Text, "two members were primaries at once"
		d.op = a.faultBehind(c)
		d.say("%s had been promoted at %s, and %s had not heard of it", member, seconds(role.From), a.trace.Lanes[c.Lane].Member)
		d.say("At %s it answered %s's %s", seconds(c.At), a.acquire(h).Client, a.exchange(c.By))
		d.say("The new primary never had that write")
		d.showChanges(c)
		d.trial.Without = []int{d.op}
		return d
	}
	return nil
}
