package html

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/trace"
)

// rows writes each event on a line, with the group of one that is routine.
func rows(list []*event) (lines []string) {
	for _, e := range list {
		parts := []string{e.At.String(), e.Shape, e.Text, e.Answer, strings.Join(e.Tags, " "), e.Note}
		if e.Routine {
			parts = append(parts, e.Group)
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " | "))
	}
	return lines
}

func excerptOf(t trace.Trace) *excerpt { return newExcerpt(newSource(&t, nil), maxOps) }

func TestTheSequenceHasEverythingInItsPlace(t *testing.T) {
	_, x := pictures(lateDelete(t, 3)[0])
	assert.Equal(t, []string{
		"0s | arrow | HELLO 3 | OK | handshake",
		"0s | arrow | SET lock a1f3 NX PX 30000 | OK",
		"1ms | change | created: key lock = a1f3, expires at 30.000s | by A's request",
		"2s | fault | A's request to redis was held up | until 35.000s",
		"2s | departure | DEL lock | delayed | on its way until 35.000s",
		"3s | arrow | SET lock b2e4 NX PX 30000 | (nil)",
		"11.666666666s | arrow | SET lock b2e4 NX PX 30000 | (nil) | repeated poll",
		"20.333333333s | arrow | SET lock b2e4 NX PX 30000 | (nil) | repeated poll",
		"30s | change | removed: key lock = a1f3 | on expiry",
		"31s | arrow | SET lock b2e4 NX PX 30000 | OK",
		"31.001s | change | created: key lock = b2e4, expires at 61.000s | by B's request",
		"32s | arrow | PING | PONG | heartbeat",
		"35s | healed",
		"35s | arrival | DEL lock | delayed | arrives, 33.000s after it was sent; answered at 35.000s",
		"35s | lost | DEL lock | 1 | lost",
		"35s | change | removed: key lock = b2e4 | by A's DEL",
		"36s | arrow | SET lock c3d5 NX PX 30000 | OK",
		"36.001s | change | created: key lock = c3d5, expires at 66.000s | by C's request",
		`40s | arrow | (2 unreadable bytes) "\xff\x00" | unreadable`,
	}, rows(x.Events))
}

func TestUnusualMessagesAreMarkedAndNeverFolded(t *testing.T) {
	var s script
	a := trace.Origin{Client: "A", Call: trace.Acquire}
	waits := s.send(0, a, trace.Command, "LOCK")
	ping := s.send(sec, a, trace.Heartbeat, "PING")
	s.Messages[ping].Arrived, s.Messages[ping].Unsent = history.Never, true
	s.Messages[s.exchange(2*sec, a, trace.Query, "GET", "1")].Resent = true
	s.Messages[s.exchange(3*sec, a, trace.Heartbeat, "PING", "ERR")+1].Kind = trace.Failure
	s.Messages[s.send(4*sec, a, trace.Notification, "deleted")].Reply = true
	granted := &s.Messages[s.answer(waits, "granted")]
	granted.Sent, granted.Arrived = 5*sec, 5*sec+ms
	s.send(6*sec, a, trace.Query, "GET")
	s.send(7*sec, a, trace.Close, "(the connection ends)")
	assert.Equal(t, []string{
		"0s | arrow | LOCK | answered at 5.000s",
		"1s | lost | PING | never sent",
		"2s | arrow | GET | 1 | resent",
		"3s | arrow | PING | ERR | error",
		"4s | arrow | deleted | notification",
		"5s | arrow | LOCK | granted",
		"6s | arrow | GET | no answer",
		"7s | arrow | (the connection ends) | close",
	}, rows(excerptOf(s.Trace).Events))
}

func TestACallHasItsOwnMessages(t *testing.T) {
	d, x := pictures(lateDelete(t, 3)[0])
	var texts []string
	for _, n := range d.Messages[2].Events {
		texts = append(texts, x.Events[n].Shape+" "+x.Events[n].Text)
	}
	assert.Equal(t, []string{"departure DEL lock", "arrival DEL lock", "lost DEL lock"}, texts, "even those after it returned")
	assert.False(t, d.Timed)
}

func TestAnOldMessageBelongsToTheCallThatWasOut(t *testing.T) {
	old := trace.Trace{Messages: []trace.Message{
		{Node: "A", Sent: 0, Arrived: ms, Line: trace.Line{Text: "SET"}},
		{Node: "B", Sent: 0, Arrived: ms, Line: trace.Line{Text: "another node's"}},
		{Node: "A", Reply: true, Sent: ms, Arrived: 2 * ms, Line: trace.Line{Text: "OK"}},
		{Node: "A", Sent: 2 * ms, Arrived: history.Never, Line: trace.Line{Text: "GET"}},
	}}
	src := newSource(&old, []history.Op{
		{Client: "A1", Node: "A", Call: 1, Return: 2 * ms}, {Client: "A1", Node: "A", Call: 2*ms + 1, Return: history.Never},
	})
	assert.Equal(t, []int{0, 2}, src.messagesOf(0))
	assert.Equal(t, []int{3}, src.messagesOf(1))
	assert.Len(t, newExcerpt(src, maxOps).Events, 4, "a Pair of zero pairs nothing")
}

func TestAServersLaneShowsWhatItHeld(t *testing.T) {
	d, x := pictures(lateDelete(t, 3)[0])
	assert.Empty(t, titles(marksOf(d), "lease"), "the lane of promises gives way")
	marks := slices.Concat(x.Tracks[0]...)
	assert.Equal(t, []string{"A: key lock = a1f3", "B: key lock = b2e4", "C: key lock = c3d5"}, titles(marks, "entry"))
	assert.Equal(t, []string{
		"From 31.001s to 35s (3.999s).",
		"Created at 31.001s by B, in its acquire: SET lock b2e4 NX PX 30000",
		"It is due to expire at 61.000s.",
		"Removed at 35.000s by A, in its release: DEL lock",
	}, marks[1].Details)
	var removals []string
	for _, m := range marks[3:] {
		removals = append(removals, m.Labels[0])
	}
	assert.Equal(t, []string{"lock removed on expiry", "lock removed by A's DEL"}, removals)
	assert.Equal(t, [][]int{nil, d.Changes, nil, nil, d.Changes},
		[][]int{marks[0].Changes, marks[1].Changes, marks[2].Changes, marks[3].Changes, marks[4].Changes})
}

func TestRenewalsAndWaitsAreToldApart(t *testing.T) {
	waiting := trace.Entry{Kind: "advisory lock", Name: "7", Node: "B", Conn: 2, Waiting: true}
	held, renewed := waiting, waiting
	held.Waiting, renewed.Waiting, renewed.Expires = false, false, 9*sec
	x := excerptOf(trace.Trace{Lanes: []trace.Lane{{Server: "postgres"}}, Changes: []trace.Change{
		{At: sec, Step: trace.Created, Entry: waiting, By: trace.None},
		{At: 2 * sec, Step: trace.Updated, Entry: held, By: trace.None},
		{At: 3 * sec, Step: trace.Updated, Entry: renewed, By: trace.None},
	}})
	require.Len(t, x.Tracks[0], 1)
	marks := x.Tracks[0][0]
	assert.Equal(t, []string{"B's connection 2 waits for advisory lock 7"}, titles(marks, "queued"))
	assert.Equal(t, []string{"B's connection 2: advisory lock 7"}, titles(marks, "entry"))
	assert.Contains(t, strings.Join(marks[1].Details, " "), "Its expiry was moved 1 time.")
}

func TestAClusterShowsItsMembersAndAQueueSharesARow(t *testing.T) {
	d, x := pictures(withCluster(lateDelete(t, 3)[0], 50))
	var servers []string
	for _, l := range d.Lanes {
		if l.State != nil {
			servers = append(servers, l.Name)
		}
	}
	assert.Equal(t, []string{"redis", "redis member 0", "redis member 1"}, servers)
	assert.Equal(t, []string{"redis member 0: down"}, titles(x.Tracks[1][0], "down"))
	assert.Equal(t, []string{"redis member 1: replica", "redis member 1: promoted to primary"}, titles(x.Tracks[2][0], "role"))
	assert.Len(t, titles(x.Tracks[2][1], "entry"), 50)
	assert.Contains(t, rows(x.Events), "33s | role | promoted to primary")
}

func TestWithNoStateTheLeasesAreDrawnAsPromised(t *testing.T) {
	f := lateDelete(t, 3)[1]
	f.Trace.Lanes, f.Trace.Changes = nil, nil
	assert.Len(t, titles(drawn(f), "lease"), 3)
}

func TestAHundredThousandMessagesFit(t *testing.T) {
	all := lateDelete(t, 50_000)
	page := render(t, all...)
	assert.Regexp(t, `This page has the \d+ messages nearest to the failure, of 100013\.`, page)
	d, x := pictures(all[0])
	shown := 0
	for _, e := range x.Events {
		if e.Shape == "gap" {
			shown += e.Count
		}
	}
	assert.Equal(t, len(x.Messages), shown+len(x.ofMessage), "each message is kept, or counted in a gap")
	assert.Len(t, d.Blamed, 2)
	assert.Positive(t, d.Messages[1].Omitted)

	for i := range all[0].Trace.Messages {
		all[0].Trace.Messages[i].Text += strings.Repeat("<", i%trace.MaxText) + string(rune(0x4e00+i%997))
	}
	assert.Contains(t, render(t, all...), "messages nearest to the failure", "however hostile their text")
}

func TestFindingsOfOneCaseShareItsTrace(t *testing.T) {
	traces := func(all []*search.Finding) int {
		return len(regexp.MustCompile(`"parties":`).FindAllString(render(t, all...), -1))
	}
	all := lateDelete(t, 3)
	assert.Equal(t, 1, traces(all))
	all[1].Seed.Digest = "d2"
	assert.Equal(t, 2, traces(all))
}

func TestIndicesOutOfRangeAreIgnored(t *testing.T) {
	f := lateDelete(t, 3)[0]
	const far = 1 << 20
	f.Cause.Op, f.Cause.Index, f.Cause.Messages, f.Cause.Changes = far, far, []int{-2, far}, []int{far}
	f.Trace.Messages[0].Pair, f.Trace.Changes[0].By, f.Trace.Changes[1].Lane = far, far, far
	assert.NotContains(t, render(t, f), `"cause":true`)
}

func TestAConnectionIsNamedWhereThereAreSeveral(t *testing.T) {
	var s script
	s.send(0, trace.Origin{Client: "A", Call: trace.Acquire}, trace.Command, "LOCK")
	s.send(sec, trace.Origin{Client: "B", Call: trace.Acquire}, trace.Command, "LOCK")
	s.Messages[s.send(2*sec, trace.Origin{Client: "B", Call: trace.Release}, trace.Command, "UNLOCK")].Conn = 2
	var captions []string
	for _, e := range excerptOf(s.Trace).Events {
		captions = append(captions, e.Who)
	}
	assert.Equal(t, []string{"A → redis · acquire", "B → redis · acquire · connection 1", "B → redis · release · connection 2"}, captions)
}

func TestPollsThatDifferOnlyInAValueAreFolded(t *testing.T) {
	var s script
	for n, try := range [][2]string{{"x", "a1"}, {"x", "b2"}, {"y", "c3"}} {
		i := s.exchange(sec*time.Duration(n), trace.Origin{Client: "A", Call: trace.Acquire}, trace.Command, "SET "+try[0]+" "+try[1], "(nil)")
		s.Messages[i].Verb = "SET"
	}
	assert.Equal(t, []string{
		"0s | arrow | SET x a1 | (nil)", "1s | arrow | SET x b2 | (nil) | repeated poll", "2s | arrow | SET y c3 | (nil)",
	}, rows(excerptOf(s.Trace).Events))
}
