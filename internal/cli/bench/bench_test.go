package bench

import (
	"encoding/xml"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/trace"
)

const ms = time.Millisecond

func acquire(client string, call, ret time.Duration, outcome history.Outcome) history.Op {
	return history.Op{Client: client, Kind: history.Acquire, Call: call, Return: ret, Outcome: outcome}
}

func TestAStarvedContenderShowsInFairnessAndLatency(t *testing.T) {
	c := engine.Outcome{
		History: history.History{Ops: []history.Op{
			acquire("A", 1000*ms, 1002*ms, history.OK),
			acquire("A", 1100*ms, 1104*ms, history.OK),
			acquire("B", 1000*ms, 3001*ms, history.Unknown),
			acquire("probe", 3100*ms, 3102*ms, history.OK),
		}},
		Trace: trace.Trace{Messages: []trace.Message{
			{Server: "etcd", Sent: 10 * ms}, {Server: engine.ResourceName, Sent: 1003 * ms},
			{Server: "etcd", Packet: 1, Sent: 1000 * ms}, {Server: "etcd", Packet: 2, Sent: 1001 * ms},
			{Server: "etcd", Packet: 3, Sent: 1100 * ms}, {Server: "etcd", Packet: 3, Sent: 1100 * ms},
		}},
	}
	want := Point{Contenders: 2, Grants: 2, Median: 4, P99: 2000, HandOvers: 1, Fairness: 0.5, Messages: 1.5}
	assert.Equal(t, want, Measure(c, 2, time.Second, 3*time.Second))
}

func TestRecoveryRunsFromTheCrashToTheNextGrant(t *testing.T) {
	ops := []history.Op{acquire("A", 0, 2*ms, history.OK), {Kind: history.Fault, Fault: history.FaultCrash, Call: 100 * ms}}
	assert.Nil(t, Recovery(history.History{Ops: ops}))
	assert.Equal(t, new(4.0), Recovery(history.History{Ops: append(ops, acquire("B", 20*ms, 4100*ms, history.OK))}))
}

func TestThePlotIsWellFormedAndKeepsNamesAsText(t *testing.T) {
	var svg struct {
		Texts []string   `xml:"text"`
		Bars  []struct{} `xml:"g>rect"`
	}
	result := Result{Protocol: "<b>", Points: []Point{{Contenders: 1, HandOvers: 90, P99: 3, Messages: 4}}}
	require.NoError(t, xml.Unmarshal(Plot([]Result{result}), &svg))
	assert.Contains(t, svg.Texts, "<b>")
	assert.Len(t, svg.Bars, 3)
}
