package html

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/trace"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

// A script writes a trace, which must be done in time order.
type script struct{ trace.Trace }

// send adds a message that takes a millisecond, and returns its index.
func (s *script) send(at time.Duration, from trace.Origin, kind trace.Kind, line string) int {
	s.Messages = append(s.Messages, trace.Message{
		Line: trace.Line{Text: line, Kind: kind}, Origin: from, Node: from.Client, Server: "redis", Conn: 1,
		Sent: at, Arrived: at + ms, Pair: trace.None,
	})
	return len(s.Messages) - 1
}

// answer adds the answer to a request, as the request arrives.
func (s *script) answer(request int, line string) int {
	i := s.send(s.Messages[request].Arrived, s.Messages[request].Origin, trace.Answer, line)
	s.Messages[i].Reply, s.Messages[i].Pair, s.Messages[request].Pair = true, request, i
	return i
}

// exchange adds a request and its answer, and returns the request's index.
func (s *script) exchange(at time.Duration, from trace.Origin, kind trace.Kind, line, answer string) int {
	request := s.send(at, from, kind, line)
	s.answer(request, answer)
	return request
}

// change adds a change that a request made, and returns its index.
func (s *script) change(by int, step trace.Step, e trace.Entry) int {
	s.Changes = append(s.Changes, trace.Change{At: s.Messages[by].Arrived, Step: step, Entry: e, Why: trace.ByRequest, By: by})
	return len(s.Changes) - 1
}

// lateDelete returns the findings of a case in which A's DEL is held up, and frees B's hold for C.
// The first is the broken lease, with its cause, and the second the exclusion that follows. B polls as often as it is told to.
func lateDelete(t testing.TB, polls int) []*search.Finding {
	op := func(client string, kind history.Kind, call time.Duration) history.Op {
		out := history.Op{Client: client, Kind: kind, Grant: client, Call: call, Return: call + 2*ms, Outcome: history.OK}
		if kind == history.Acquire {
			out.TTL = 30 * sec
		}
		return out
	}
	h := history.History{Protocol: "blind-delete", Ops: []history.Op{
		op("A", history.Acquire, 0), op("B", history.Acquire, sec), op("A", history.Release, 2*sec),
		{Client: "A", Kind: history.Fault, Fault: "delay", Text: "A's request to redis was held up", Call: 2 * sec, Return: 35 * sec},
		op("C", history.Acquire, 36*sec), op("B", history.Release, 40*sec),
	}}
	h.Ops[1].Return, h.Ops[1].Until = 31*sec+2*ms, 61*sec
	h.Ops[2].Return, h.Ops[2].Outcome = 3*sec, history.Unknown
	from := func(op int) trace.Origin {
		return trace.Origin{Client: h.Ops[op].Client, Call: trace.Call(h.Ops[op].Kind), Op: op, Source: []string{"lock.go:42"}}
	}
	key := func(value string, expires time.Duration) trace.Entry {
		return trace.Entry{Kind: "key", Name: "lock", Value: value, Expires: expires}
	}

	s := &script{trace.Trace{Lanes: []trace.Lane{{Server: "redis"}}}}
	s.exchange(0, trace.Origin{Client: "A", Call: trace.Open, Op: trace.None}, trace.Handshake, "HELLO 3", "OK")
	s.change(s.exchange(0, from(0), trace.Command, "SET lock a1f3 NX PX 30000", "OK"), trace.Created, key("a1f3", 30*sec))
	del := s.send(2*sec, from(2), trace.Command, "DEL lock")
	s.Messages[del].Verb, s.Messages[del].Arrived = "DEL", 35*sec
	for n := range polls {
		s.exchange(3*sec+26*sec*time.Duration(n)/time.Duration(polls), from(1), trace.Command, "SET lock b2e4 NX PX 30000", "(nil)")
	}
	s.Changes = append(s.Changes, trace.Change{At: 30 * sec, Step: trace.Removed, Entry: key("a1f3", 30*sec), Why: trace.ByExpiry, By: trace.None})
	taken := s.exchange(31*sec, from(1), trace.Command, "SET lock b2e4 NX PX 30000", "OK")
	s.change(taken, trace.Created, key("b2e4", 61*sec))
	s.exchange(32*sec, trace.Origin{Client: "B", Call: trace.Background, Op: trace.None}, trace.Heartbeat, "PING", "PONG")
	s.Messages[s.answer(del, "1")].Arrived = history.Never
	freed := s.change(del, trace.Removed, key("b2e4", 61*sec))
	again := s.exchange(36*sec, from(4), trace.Command, "SET lock c3d5 NX PX 30000", "OK")
	s.change(again, trace.Created, key("c3d5", 66*sec))
	s.send(40*sec, from(5), trace.Unreadable, trace.UnreadableLine([]byte{0xff, 0}).Text)

	all := findings(t, h)
	lease, exclusion := all[checker.Lease], all[checker.Exclusion]
	lease.Promised, exclusion.FollowsFrom = true, []checker.Property{checker.Lease}
	lease.Trace, exclusion.Trace, lease.Seed.Digest, exclusion.Seed.Digest = s.Trace, s.Trace, "d1", "d1"
	lease.Also = []checker.Property{checker.Token}
	lease.Cause = &cause.Cause{
		ID: "stale-delete:release:DEL", Mechanism: "stale-delete", Headline: "a release deleted a hold that was not its own",
		Story: "A's DEL arrived late, and removed B's key.", Remedy: "Delete the key only if it has the holder's value.",
		Client: "A", Call: "release", Op: 2, Message: "DEL lock", Index: del, Source: []string{"lock.go:42"}, At: 35 * sec,
		Messages: []int{del, taken, again}, Changes: []int{freed}, Confirmed: true, Evidence: "Without that DEL the lease held.",
	}
	return []*search.Finding{lease, exclusion}
}

// withCluster gives a finding's server two members that change places, and a queue of short-lived nodes with long names.
func withCluster(f *search.Finding, queue int) *search.Finding {
	f.Trace.Lanes = append(f.Trace.Lanes,
		trace.Lane{Server: "redis", Member: "member 0", Roles: []trace.Role{{Name: "primary"}, {From: 33 * sec, Name: trace.Down}}},
		trace.Lane{Server: "redis", Member: "member 1", Roles: []trace.Role{{Name: "replica"}, {From: 33 * sec, Name: "primary"}}})
	for n := range queue {
		e := trace.Entry{Kind: "node", Name: fmt.Sprintf("/locks/job-1/_c_5f0c9a7e41d2b6388c1e07aa-lock-%010d", n), Session: "session 7", Node: "B"}
		at := 41*sec + time.Duration(n)*sec
		f.Trace.Changes = append(f.Trace.Changes,
			trace.Change{Lane: 2, At: at, Step: trace.Created, Entry: e, Why: trace.ByReplication, By: trace.None},
			trace.Change{Lane: 2, At: at + sec/2, Step: trace.Removed, Entry: e, Why: trace.BySessionEnd, By: trace.None})
	}
	return f
}

// appendToText appends suffix to every field of type string that v leads to.
func appendToText(v reflect.Value, suffix string) {
	switch v.Kind() {
	case reflect.Pointer:
		appendToText(v.Elem(), suffix)
	case reflect.Struct:
		for _, field := range v.Fields() {
			appendToText(field, suffix)
		}
	case reflect.Slice:
		for i := range v.Len() {
			appendToText(v.Index(i), suffix)
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(v.String() + suffix)
		}
	}
}

const hostile = `</script><img src=x onerror=alert(1)>`

// hostileFinding has markup in every text of its trace and its cause, and in one of each of their kinds and words.
func hostileFinding(t testing.TB) *search.Finding {
	f := withCluster(lateDelete(t, 3)[0], 2)
	appendToText(reflect.ValueOf(&f.Trace), hostile)
	appendToText(reflect.ValueOf(f.Cause), hostile)
	m, c := &f.Trace.Messages[0], &f.Trace.Changes[0]
	m.Kind, m.Call, c.Step, c.Why, f.Cause.Mechanism = hostile, hostile, hostile, hostile, hostile
	f.Also = []checker.Property{hostile}
	return f
}
