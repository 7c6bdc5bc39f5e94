package protocols_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/search/systematic"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

func surveyed(t *testing.T, p search.Protocol, s schedule.Schedule) (engine.Outcome, systematic.Reading) {
	s, err := p.Fit(s)
	require.NoError(t, err)
	outcome, err := engine.Run(t.Context(), p.Protocol, s, engine.Options{Survey: true})
	require.NoError(t, err)
	return outcome, systematic.Read(p.Protocol, s, outcome)
}

// faultAt is a fault of a kind at a point of a lock that has one server.
func faultAt(p systematic.Point, kind schedule.Kind) schedule.Fault {
	f := p.Trigger
	f.Kind = kind
	if p.Sent != nil {
		f.Message = p.Sent[p.Server]
	}
	return f
}

func TestAFaultStrikesJustWhereItsPointWasRead(t *testing.T) {
	program := schedule.Schedule{Clients: 2, Rounds: 2, TTL: 10 * time.Second, Work: 4 * time.Second, Reenter: true}
	// After this the points are those of retries, reconnections and clean-ups.
	first := schedule.Fault{Kind: sim.Reset, Mode: schedule.Reply, Client: "A", At: schedule.AtRelease}
	for _, name := range []string{"redis-watchdog", "etcd-concurrency", "zk-reentrant", "sqlite-row"} {
		t.Run(name, func(t *testing.T) {
			p := recipe.Lower(recipetest.Named(t, name).Protocol)
			p.Unpatched = nil
			var kinds []systematic.PointKind
			for _, faults := range [][]schedule.Fault{nil, {first}} {
				parent := program
				parent.Faults = faults
				outcome, reading := surveyed(t, p, parent)
				unsurveyed, err := engine.Run(t.Context(), p.Protocol, parent, engine.Options{})
				require.NoError(t, err)
				require.Equal(t, unsurveyed.History.Digest(), outcome.History.Digest(), "the lock noticed the survey")
				for i, point := range reading.Points {
					if i%3 != 0 && slices.Contains(kinds, point.Kind) {
						continue
					}
					kinds = append(kinds, point.Kind)
					child := parent
					child.Faults = append(slices.Clone(faults), faultAt(point, sim.Pause))
					struck, _ := surveyed(t, p, child)
					ops, file := struck.FaultOps[len(faults)], string(seedfile.Encode(seedfile.File{Schedule: child}))
					require.Len(t, ops, 1, "%s\n%s", point.Class, file)
					assert.InDelta(t, point.At, struck.History.Ops[ops[0]].Call, float64(time.Microsecond), "%s\n%s", point.Class, file)
				}
			}
			assert.Subset(t, kinds, []systematic.PointKind{systematic.Command, systematic.Wait, systematic.Work, systematic.Code})
		})
	}
}

func TestAFaultsLengthsEndAtTheMomentsOfItsRun(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "redis-nx").Protocol)
	s := schedule.Schedule{Clients: 2, TTL: 10 * time.Second, Work: 4 * time.Second}
	// with runs s with its fault cut to end at a moment.
	with := func(moment systematic.Moment) (history.History, history.Op) {
		_, reading := surveyed(t, p, s)
		i := slices.IndexFunc(reading.Lengths, func(l systematic.Length) bool { return l.Moment == moment })
		require.GreaterOrEqual(t, i, 0, "moment %d is not among %v", moment, reading.Lengths)
		cut := schedule.Clone(s)
		cut.Faults[0].For = reading.Lengths[i].For
		outcome, _ := surveyed(t, p, cut)
		return outcome.History, outcome.History.Ops[outcome.FaultOps[0][0]]
	}
	first := func(h history.History, client string, kind history.Kind) history.Op {
		return h.Ops[slices.IndexFunc(h.Ops, func(op history.Op) bool { return op.Client == client && op.Kind == kind })]
	}
	const soon = float64(6 * time.Millisecond)

	s.Faults = []schedule.Fault{{Kind: sim.Pause, Client: "A", At: schedule.AtWork}}
	h, _ := with(systematic.ShortOfExpiry)
	assert.Equal(t, history.OK, first(h, "A", history.Renew).Outcome)
	assert.Greater(t, first(h, "A", history.Renew).Return, 9*time.Second)
	h, fault := with(systematic.PastExpiry)
	assert.InDelta(t, 10*time.Second, fault.Return, 2*soon)
	assert.Equal(t, "its lease ran out", first(h, "A", history.Stop).Text)
	h, fault = with(systematic.PastGrant)
	assert.InDelta(t, first(h, "B", history.Acquire).Return, fault.Return, soon)

	s.Faults = []schedule.Fault{{Kind: sim.Pause, Client: "B", At: schedule.AtWaiting}}
	h, fault = with(systematic.PastRelease)
	assert.InDelta(t, first(h, "A", history.Release).Return, fault.Return, soon)
	h, fault = with(systematic.PastRenewal)
	assert.InDelta(t, first(h, "A", history.Renew).Return, fault.Return, soon)

	s.Faults = []schedule.Fault{{Kind: sim.Delay, Client: "A", At: schedule.AtRelease}}
	h, _ = with(systematic.ShortOfTimeout)
	assert.Equal(t, history.OK, first(h, "A", history.Release).Outcome)
	assert.Greater(t, first(h, "A", history.Release).Return-first(h, "A", history.Release).Call, 4*time.Second)
	h, _ = with(systematic.PastTimeout)
	assert.Equal(t, history.Unknown, first(h, "A", history.Release).Outcome)
}

func TestAStallThatAWaiterSetsOffEndsAtTheHoldersExpiry(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "redis-nx").Protocol)
	stall := schedule.Fault{Kind: sim.Stall, Client: "B", At: schedule.AtWaiting, After: 3 * time.Second}
	s := schedule.Schedule{Clients: 2, TTL: 20 * time.Second, Work: 4 * time.Second, Faults: []schedule.Fault{stall}}
	outcome, reading := surveyed(t, p, s)
	i := slices.IndexFunc(reading.Lengths, func(l systematic.Length) bool { return l.Moment == systematic.PastExpiry })
	require.GreaterOrEqual(t, i, 0, "%v", reading.Lengths)
	ends := outcome.History.Ops[outcome.FaultOps[0][0]].Call + reading.Lengths[i].For
	assert.InDelta(t, s.TTL, ends, float64(15*time.Millisecond))
}

func TestASecondFaultGoesWhereTheFirstOpenedAPath(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "redis-nx").Protocol)
	s := schedule.Schedule{Clients: 2, Rounds: 2}
	classes := func(r systematic.Reading) (all []string) {
		for _, point := range r.Points {
			all = append(all, point.Class)
		}
		return all
	}
	const cleanUp = "background: EVAL/29 = integer 0 after nothing"
	_, healthy := surveyed(t, p, s)
	assert.NotContains(t, classes(healthy), cleanUp)
	s.Faults = []schedule.Fault{{Kind: sim.Reset, Mode: schedule.Reply, Client: "A", At: schedule.AtRelease}}
	_, faulty := surveyed(t, p, s)
	assert.Contains(t, classes(faulty), cleanUp)
	assert.Equal(t, systematic.Doubt{Call: history.Release, Request: "EVAL/29 = integer #", Arrived: true}, faulty.Doubt)
}

func TestACallThatHasSentNothingCanBeWaiting(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "zk-two-level").Protocol)
	_, reading := surveyed(t, p, schedule.Schedule{Clients: 1, Workers: 2, Work: 4 * time.Second})
	assert.True(t, slices.ContainsFunc(reading.Points, func(p systematic.Point) bool { return p.Class == "acquire: wait after nothing" }))
}

// placed returns every case up to depth 2 for one kind of fault.
func placed(t *testing.T, name string, kind schedule.Kind) []*systematic.Case {
	p := recipe.Lower(recipetest.Named(t, name).Protocol)
	space, _ := search.Space(p, search.Plan{Kinds: []schedule.Kind{kind}})
	return explored(t, p, systematic.New(space, 1, 2))
}

func explored(t *testing.T, p search.Protocol, explorer *systematic.Explorer) (cases []*systematic.Case) {
	for wave := explorer.Next(); wave != nil; wave = explorer.Next() {
		for _, c := range wave {
			if c.Scout {
				_, reading := surveyed(t, p, c.Schedule)
				explorer.Learn(c, reading, false)
			}
		}
		cases = append(cases, wave...)
	}
	return cases
}

func TestWherePausesArePlaced(t *testing.T) {
	cases := placed(t, "sqlite-row", sim.Pause)
	for name, is := range map[string]func(s schedule.Schedule, first, last schedule.Fault) bool{
		"in the next call of a node that wakes at the end of its lease": func(s schedule.Schedule, first, last schedule.Fault) bool {
			nearMiss := len(s.Faults) == 2 && s.TTL*9/10 < first.For && first.For < s.TTL
			return nearMiss && last.At == schedule.AtRenew && first.For+last.For > s.TTL && last.For < s.TTL/4
		},
		"in the only rival's take-over, until the holder has woken and renewed": func(s schedule.Schedule, first, last schedule.Fault) bool {
			takeOver := first.At == schedule.AtWork && last.At == schedule.AtAcquire && last.Client != first.Client
			return takeOver && s.Clients == 2 && s.OnWake == schedule.Renew && s.Linger && last.For < s.TTL*6/10
		},
		"in a hold, until the lock has changed hands and is free again": func(s schedule.Schedule, first, _ schedule.Fault) bool {
			return len(s.Faults) == 1 && first.At == schedule.AtWork && s.TTL+s.Work < first.For && first.For < s.TTL*3/2
		},
		"at the next grant of a node that has outlived a pause": func(s schedule.Schedule, first, last schedule.Fault) bool {
			return len(s.Faults) == 2 && last.At == schedule.AtGrant && last.Client == first.Client && last.Round > first.Round
		},
		"in a hold beside another lock": func(s schedule.Schedule, first, _ schedule.Fault) bool {
			return len(s.Locks) > 1 && first.At == schedule.AtWork
		},
		"in the hold of a node whose name is a prefix of another's": func(s schedule.Schedule, first, _ schedule.Fault) bool {
			return s.Clients > 1 && strings.HasPrefix(s.Names[1], s.Names[0]) && first.Client == s.Names[0] && first.At == schedule.AtWork
		},
	} {
		assert.True(t, slices.ContainsFunc(cases, func(c *systematic.Case) bool {
			faults := c.Schedule.Faults
			return c.Depth > 0 && is(c.Schedule, faults[0], faults[len(faults)-1])
		}), name)
	}
}

func TestAnAcquireThatLostAReplyIsFollowedByALongHold(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "redis-nx").Protocol)
	space, _ := search.Space(p, search.Plan{Kinds: []schedule.Kind{sim.Reset, sim.Overrun}})
	assert.True(t, slices.ContainsFunc(explored(t, p, systematic.New(space, 1, 1)), func(c *systematic.Case) bool {
		faults := c.Schedule.Faults
		return len(faults) == 2 && faults[1].Client == faults[0].Client && faults[1].At == schedule.AtAcquire && faults[1].Mode == schedule.Reply
	}))
}

func TestTheLastWaiterIsCutOffFromWhatItIsSent(t *testing.T) {
	assert.True(t, slices.ContainsFunc(placed(t, "redis-nx", sim.Partition), func(c *systematic.Case) bool {
		lastWait := c.Depth == 1 && c.Schedule.Clients == 2 && c.Point.Kind == systematic.Wait && c.Point.Trigger.Round == 2
		return lastWait && c.Schedule.Faults[0].Mode == schedule.Refuse
	}))
}

func TestDepthOneFindsASingleFaultThatMustMeetAnotherMoment(t *testing.T) {
	for name, c := range map[string]struct {
		recipe string
		kind   schedule.Kind
		breaks checker.Property
	}{
		"a grant arrives in a rival's hold":          {"redis-watchdog-fenced", sim.Partition, checker.Exclusion},
		"requests that a stall held land together":   {"redis-blind-renew", sim.Stall, checker.Lease},
		"a write is out as the lease ends":           {"redlock-versioned", sim.Delay, checker.Exclusion},
		"a server of a bare quorum drops its key":    {"redlock", sim.Jump, checker.Lease},
		"the server is down as a waiter gives up":    {"zk-queue", sim.Restart, checker.Deadline},
		"the connection breaks as a waiter gives up": {"zk-queue", sim.Reset, checker.Deadline},
	} {
		t.Run(name, func(t *testing.T) {
			found := errors.New("found")
			cfg := search.Config{Plan: search.Plan{Seed: 1, Kinds: []schedule.Kind{c.kind}, Depth: 1}, Finish: 1, NoShrinking: true}
			cfg.OnCase = func(state *search.State) error {
				if slices.ContainsFunc(state.Tally.Violations, func(v search.Violation) bool { return v.Property == c.breaks }) {
					return found
				}
				return nil
			}
			result := search.Run(t.Context(), search.Local{}, recipe.Lower(recipetest.Named(t, c.recipe).Protocol), cfg)
			assert.ErrorIs(t, result.Stopped, found)
		})
	}
}

func TestACallThatFailedBeforeTheFaultIsNoDoubtOfItsOwn(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "redis-nx").Protocol)
	lost := schedule.Fault{Kind: sim.Reset, Mode: schedule.Reply, Client: "A", At: schedule.AtRelease}
	later := schedule.Fault{Kind: sim.Crash, Client: "B", At: schedule.AtWork, Round: 2}
	_, reading := surveyed(t, p, schedule.Schedule{Clients: 2, Rounds: 2, Faults: []schedule.Fault{lost, later}})
	require.True(t, reading.Fired)
	assert.Zero(t, reading.Doubt)
}
