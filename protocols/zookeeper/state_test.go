package zookeeper

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

var crashAtGrant = sim.Fault{Kind: sim.Crash, Client: "A", At: schedule.AtGrant}

// story tells what became of the ephemeral nodes of one lane, less the probe's.
func story(tr trace.Trace, lane int) (lines []string) {
	for _, c := range tr.Changes {
		if c.Lane != lane || c.Entry.Session == "" || c.Entry.Node == schedule.ProbeName {
			continue
		}
		line := fmt.Sprintf("%s's %s by %s", c.Entry.Node, c.Step, c.Why)
		if c.By != trace.None {
			by := tr.Messages[c.By]
			line += fmt.Sprintf(": %s in %s's %s", by.Verb, by.Client, by.Call)
		}
		lines = append(lines, line)
	}
	return lines
}

// afterACrash is the story of a holder that crashes while another waits.
var afterACrash = []string{
	"A's created by request: create in A's acquire",
	"B's created by request: create in B's acquire",
	"A's removed by session end",
	"B's removed by request: delete in B's release",
}

func roles(l trace.Lane) (names []string) {
	for _, r := range l.Roles {
		names = append(names, r.Name)
	}
	return names
}

func firstOf(t *testing.T, tr trace.Trace, node string, step trace.Step) trace.Change {
	t.Helper()
	i := slices.IndexFunc(tr.Changes, func(c trace.Change) bool { return c.Lane == 0 && c.Entry.Node == node && c.Step == step })
	require.GreaterOrEqual(t, i, 0, "no node of %s was %s", node, step)
	return tr.Changes[i]
}

func TestANodeGoesWhenItsSessionExpires(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		s := sim.Schedule{Cluster: cluster, Faults: []sim.Fault{crashAtGrant}}
		out := recipetest.Inspected(t, protocol(t, "zk-queue"), s, tracer.Plan{})
		assert.Equal(t, afterACrash, story(out.Trace, 0))

		expire := out.History.Ops[slices.IndexFunc(out.History.Ops, func(op history.Op) bool { return op.Kind == history.Expire })]
		gone := firstOf(t, out.Trace, "A", trace.Removed)
		assert.InDelta(t, expire.Return, gone.At, float64(time.Microsecond))
		assert.Contains(t, out.Trace.Messages[1].Text, gone.Entry.Session+",", "the answer to A's connect")
		assert.Regexp(t, `^node /\S+0000000000$`, gone.Entry.String())
	}
}

func TestARestartChangesNoNode(t *testing.T) {
	restart := sim.Fault{Kind: sim.Restart, Client: "A", At: schedule.AtWork, After: 100 * time.Millisecond, For: 5 * time.Second}
	crash := sim.Fault{Kind: sim.Crash, Client: "A", At: schedule.AtRelease}
	for _, cluster := range []bool{false, true} {
		s := sim.Schedule{Cluster: cluster, Clients: 1, Faults: []sim.Fault{restart, crash}}
		tr := recipetest.Inspected(t, protocol(t, "zk-queue"), s, tracer.Plan{}).Trace
		assert.Equal(t, []string{afterACrash[0], "A's removed by session end"}, story(tr, 0))
		assert.Equal(t, []string{trace.Down, ""}, roles(tr.Lanes[0]))
		assert.Greater(t, firstOf(t, tr, "A", trace.Removed).At, 35*time.Second)
	}
}

func TestTheEnsemblesLaneFollowsItsLeader(t *testing.T) {
	for mode, oldLeader := range map[schedule.Mode][]string{
		schedule.Kill:    {"leader", trace.Down, "looking", "follower"},
		schedule.Isolate: {"leader", "looking", "follower"},
	} {
		failover := sim.Fault{Kind: sim.Failover, Mode: mode, Client: "A", At: schedule.AtGrant, For: time.Minute}
		s := sim.Schedule{Cluster: true, Clients: 1, Faults: []sim.Fault{failover, crashAtGrant}}
		tr := recipetest.Inspected(t, protocol(t, "zk-queue"), s, tracer.Plan{}).Trace
		require.Len(t, tr.Lanes, 4)
		assert.Equal(t, []string{afterACrash[0], "A's removed by session end"}, story(tr, 0), mode)
		assert.Equal(t, []string{"follower", "looking", "leader"}, roles(tr.Lanes[2]), mode)
		assert.Equal(t, oldLeader, roles(tr.Lanes[3]), mode)
		assert.Equal(t, []string{afterACrash[0], "A's removed by replication"}, story(tr, 3), mode)
	}
}

func TestRemovingANodeWakesItsWatcher(t *testing.T) {
	const at = 5 * time.Second
	for _, cluster := range []bool{false, true} {
		p, s := protocol(t, "zk-queue"), sim.Schedule{Cluster: cluster, Faults: []sim.Fault{crashAtGrant}}
		held := firstOf(t, recipetest.Inspected(t, p, s, tracer.Plan{}).Trace, "A", trace.Created).Entry
		out := recipetest.Inspected(t, p, s, tracer.Plan{Intervention: tracer.Intervention{Remove: []tracer.Removal{{Server: "zookeeper", Entry: held, At: at}}}})
		assert.InDelta(t, at, grants(out.History)[1].Return, float64(10*time.Millisecond))
		heard := func(m trace.Message) bool { return m.Node == "B" && m.Text == "NodeDeleted "+held.Name }
		assert.True(t, slices.ContainsFunc(out.Trace.Messages, heard))
	}
}

func TestARemovalOutlastsARestartAndIgnoresAccessLists(t *testing.T) {
	p := protocol(t, "zk-queue")
	p.Setup = func(n *sim.Node) error {
		c, err := connect(n)
		for _, path := range []string{"/kept", "/kept/below", "/kept-too"} {
			if err == nil {
				_, err = c.Create(path, []byte("a value"), zk.FlagPersistent, zk.WorldACL(zk.PermCreate))
			}
		}
		return err
	}
	kept := trace.Entry{Kind: "node", Name: "/kept", Value: `"a value"`}
	restart := sim.Fault{Kind: sim.Restart, Client: "A", At: schedule.AtGrant, For: 5 * time.Second}
	plan := tracer.Plan{Intervention: tracer.Intervention{Remove: []tracer.Removal{{Server: "zookeeper", Entry: kept, At: time.Second}}}}
	var removed []string
	for _, c := range recipetest.Inspected(t, p, sim.Schedule{Faults: []sim.Fault{restart}}, plan).Trace.Changes {
		if c.Step == trace.Removed && c.Entry.Value == kept.Value {
			removed = append(removed, c.Entry.Name)
			assert.InDelta(t, restart.For, c.At, float64(time.Second))
		}
	}
	assert.Equal(t, []string{"/kept", "/kept/below"}, removed)
}

func TestTheLockDoesNotNoticeThatNodesAreRead(t *testing.T) {
	recipetest.Unnoticed(t, protocol(t, "zk-two-level"), clientFaults+",stall,restart", 20)
	recipetest.Unnoticed(t, protocol(t, "go-zookeeper"), clientFaults+",stall,restart", 10)
	recipetest.Unnoticed(t, protocol(t, "zk-queue-fenced"), clientFaults+",stall,restart,failover", 4)
	recipetest.Unnoticed(t, protocol(t, "zk-queue-fenced"), "failover", 2)
}
