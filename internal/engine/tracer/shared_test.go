package tracer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/trace"
)

// likeliestAt returns the call that gets a request which node A wrote at a time.
func likeliestAt(at time.Duration, out ...*Call) (*Call, bool) {
	p := &packet{Message: &network.Message{Written: at}}
	return new(Tracer).likeliestCall(&trace.Message{Node: "A", Sent: at}, p, nil, out)
}

func pendingCall(client string) *Call {
	return &Call{Node: "A", Client: client, Lock: "jobs", SharesClient: true, to: history.Never}
}

func TestACallAwaitsItsSlowestAnswer(t *testing.T) {
	answers := []trace.Message{{Arrived: time.Minute}, {Arrived: time.Second}}
	waiter, newcomer := pendingCall("A.1"), pendingCall("A.2")
	waiter.note(&trace.Message{Pair: 0}, answers)
	waiter.note(&trace.Message{Pair: 1}, answers)
	call, unsure := likeliestAt(2*time.Second, waiter, newcomer)
	assert.Same(t, newcomer, call)
	assert.False(t, unsure)
}

func TestWhatACallLeavesBehindIsNotAWaitingNeighbours(t *testing.T) {
	neighbour, returned := pendingCall("A.1"), pendingCall("A.2")
	returned.to = time.Second
	call, _ := likeliestAt(time.Second, neighbour, returned)
	assert.Same(t, neighbour, call, "the same packet may have woken it")

	neighbour.answeredAt = time.Minute
	call, _ = likeliestAt(time.Second, neighbour, returned)
	assert.Nil(t, call)
}
