package tracer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/trace"
)

// A sharedClient is node A's, whose two workers each have a call out.
type sharedClient struct {
	first, second *Call
	owners        owners
}

func newSharedClient() sharedClient {
	call := func(client string, from time.Duration) *Call {
		return &Call{Node: "A", Client: client, Lock: "jobs", SharesClient: true, from: from, to: history.Never}
	}
	return sharedClient{call("A.1", time.Second), call("A.2", 2*time.Second), newOwners()}
}

func request(at time.Duration, text string) *trace.Message {
	m := &trace.Message{Node: "A", Sent: at}
	m.Text = text
	return m
}

// sender returns the worker who gets a request, or "background" or "unsure".
func (s sharedClient) sender(at time.Duration, text string) string {
	p := &packet{Message: &network.Message{Written: at}}
	call, unsure := new(Tracer).likeliestCall(request(at, text), p, nil, []*Call{s.first, s.second}, s.owners)
	switch {
	case call == nil:
		return "background"
	case unsure:
		return "unsure"
	}
	return call.Client
}

func TestARequestIsThatOfTheCallThatHasJustBegunOrBeenAnswered(t *testing.T) {
	s := newSharedClient()
	assert.Equal(t, "A.2", s.sender(2*time.Second, "try"))
	s.second.note(&trace.Message{}, []trace.Message{{Arrived: 3 * time.Second}})
	assert.Equal(t, "A.2", s.sender(3*time.Second, "try"))
	assert.Equal(t, "unsure", s.sender(4*time.Second, "try"))
}

func TestACopyOfAWorkersRequestIsThatWorkersWhoeverWasAnswered(t *testing.T) {
	s := newSharedClient()
	s.sender(time.Second, "create /jobs/0001")
	s.second.answeredAt = 3 * time.Second
	assert.Equal(t, "A.1", s.sender(3*time.Second, "create /jobs/0001"))
	assert.Equal(t, "A.2", s.sender(3*time.Second, "watch /jobs/0001"))
}

func TestNoIDIsLearntFromACallInDoubt(t *testing.T) {
	s := newSharedClient()
	s.second.from = s.first.from
	assert.Equal(t, "unsure", s.sender(time.Second, "hello"))
	s.second.answeredAt = 3 * time.Second
	s.sender(3*time.Second, "try thread:1")
	assert.Equal(t, "unsure", s.sender(4*time.Second, "try thread:1"))
}

func TestACallAwaitsItsSlowestAnswer(t *testing.T) {
	s := newSharedClient()
	answers := []trace.Message{{Arrived: time.Minute}, {Arrived: time.Second}}
	s.first.note(&trace.Message{Pair: 0}, answers)
	s.first.note(&trace.Message{Pair: 1}, answers)
	assert.Equal(t, "A.2", s.sender(3*time.Second, "try"))
}

func TestARequestOnATimerIsThatOfTheWorkerWhoseIDItHas(t *testing.T) {
	s := newSharedClient()
	s.sender(time.Second, "try 149c5a8b thread:1")
	s.sender(2*time.Second, "try 149c5a8b thread:2")
	assert.Equal(t, "A.2", s.sender(3*time.Second, "try 149c5a8b thread:2"))
	assert.Equal(t, "unsure", s.sender(3*time.Second, "try 149c5a8b"))
	assert.Equal(t, "unsure", s.sender(3*time.Second, "move thread:1 thread:2"))
	s.first.answeredAt, s.second.answeredAt = 4*time.Second, 4*time.Second
	assert.Equal(t, "A.2", s.sender(4*time.Second, "try 149c5a8b thread:2"), "both were woken")
	s.first.to = 4 * time.Second
	assert.Equal(t, "background", s.sender(5*time.Second, "renew thread:1"), "and not the waiting neighbour's")
	s.owners.noteAnswer(request(5*time.Second, "renew thread:1"), &trace.Message{Arrived: 6 * time.Second})
	assert.Equal(t, "background", s.sender(6*time.Second, "load the script"))
	assert.Equal(t, "A.2", s.sender(7*time.Second, "load the script"))
}
