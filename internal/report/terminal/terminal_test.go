package terminal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

const (
	s = time.Second
	// half puts a time in the middle of its column, where rounding cannot move it.
	half = s / 2
)

// stalePause is a history in which the named client is paused past its lease, B
// takes the lock and writes, and the first client's late write has the given outcome.
// It lasts 71 s, so that each second is one column of a timeline.
func stalePause(stale string, late history.Outcome) history.History {
	op := func(client string, token int64, kind history.Kind, at time.Duration, value int64) history.Op {
		return history.Op{
			Client: client, Grant: client, Token: token, Kind: kind, Call: at, Return: at, Outcome: history.OK, Value: value,
		}
	}
	ops := []history.Op{
		op(stale, 1, history.Acquire, 0, 0),
		op(stale, 1, history.Read, 1*s, 0),
		{Client: stale, Kind: history.Fault, Fault: history.FaultPause, Call: 5*s + half, Return: 60*s + half},
		op("B", 2, history.Acquire, 30*s+half, 0),
		op("B", 2, history.Read, 35*s, 0),
		op("B", 2, history.Write, 40*s+half, 1),
		op("B", 2, history.Release, 50*s+half, 0),
		op(stale, 1, history.Write, 71*s, 2),
	}
	ops[0].TTL = 30 * s
	ops[3].Call = 20*s + half
	ops[7].Outcome = late
	return history.History{Ops: ops}
}

// citingAll returns a finding whose witness is the whole of h, and whose cause is h's last operation.
func citingAll(h history.History) checker.Finding {
	f := checker.Finding{Property: checker.Data, Culprit: len(h.Ops) - 1}
	for i := range h.Ops {
		f.Witness = append(f.Witness, i)
	}
	return f
}

func TestATimelinePutsEachMarkAtItsTime(t *testing.T) {
	for outcome, lateWrite := range map[history.Outcome]string{history.OK: "W", history.No: "x"} {
		h := stalePause("A", outcome)
		lines := strings.Split(terminal.Timeline(h, citingAll(h)), "\n")
		r := strings.Repeat
		assert.Equal(t, []string{"0.000s", "71.000s"}, strings.Fields(lines[0]))
		assert.Equal(t, []string{
			"A       |" + r("=", 71) + lateWrite + "|",
			"B       |" + r(" ", 20) + r(".", 10) + r("=", 10) + "W" + r("=", 10) + r(" ", 21) + "|",
			"A pause |" + r(" ", 5) + r("z", 56) + r(" ", 11) + "|",
		}, lines[1:4])
	}
}

func TestAFindingWithNoWitnessHasNoTimeline(t *testing.T) {
	assert.Empty(t, terminal.Timeline(stalePause("A", history.OK), checker.Finding{}))
}

func TestAWitnessGivesTimesLeasesErrorsAndTheCause(t *testing.T) {
	h := history.History{Ops: []history.Op{
		{Client: "A", Kind: history.Acquire, Outcome: history.OK, Call: s, Return: 2 * s, Until: 31 * s},
		{Client: "A", Kind: history.Read, Outcome: history.OK, Call: 3 * s, Return: 3 * s, Value: 7},
		{Client: "probe", Kind: history.Probe, Outcome: history.No, Call: 5 * s, Return: 9 * s, Until: 8 * s},
		{Client: "A", Kind: history.Release, Outcome: history.Unknown, Call: 4 * s, Return: history.Never, Error: "broken\npipe"},
	}}
	assert.Equal(t, []string{
		"    1.000s     2.000s  A acquire: ok, until 31.000s",
		"    3.000s             A read 7: ok",
		"    5.000s     9.000s  probe probe: no, until 8.000s",
		"    4.000s      never  A release: unknown (broken pipe)   <- the cause, most likely",
	}, terminal.Witness(h, citingAll(h)))
}

func TestALongWitnessIsCutAndSaysSo(t *testing.T) {
	var h history.History
	for n := range 100 {
		at := time.Duration(n) * s
		name := fmt.Sprint("client-", n)
		h.Ops = append(h.Ops, history.Op{Client: name, Grant: name, Kind: history.Acquire, Outcome: history.OK, Call: at, Return: at})
	}
	witness := terminal.Witness(h, citingAll(h))
	require.Len(t, witness, 31)
	assert.Equal(t, "and 70 more", witness[30])
	assert.Equal(t, 8, strings.Count(terminal.Timeline(h, citingAll(h)), "|\n"), "lanes")
}

func TestANameCannotDriveTheTerminalOrBreakALane(t *testing.T) {
	for _, name := range []string{"\x1b[2J\nA", strings.Repeat("A", 500), "Zoë", "注文"} {
		h := stalePause(name, history.OK)
		drawn := terminal.Timeline(h, citingAll(h))
		assert.NotContains(t, drawn, "\x1b")
		var margins []int
		for _, lane := range strings.Split(drawn, "\n")[1:4] {
			title, _, isLane := strings.Cut(lane, "|")
			require.True(t, isLane, lane)
			margins = append(margins, ansi.StringWidth(title))
		}
		assert.Len(t, slices.Compact(margins), 1, "the lanes start in different columns:\n%s", drawn)
		assert.LessOrEqual(t, margins[0], 21)
	}
}

func TestRejectionsNameTheNewerToken(t *testing.T) {
	assert.Equal(t, "The resource rejected nothing.", terminal.Rejections(stalePause("A", history.OK)))

	h := stalePause("A", history.No)
	assert.Contains(t, terminal.Rejections(h), "had seen B's token, 2, so at 71.0s it rejected A's write, which carried 1.")

	h.Ops = slices.DeleteFunc(h.Ops, func(op history.Op) bool { return op.Client == "B" })
	assert.Equal(t, "At 71.0s the resource rejected A's stale write.", terminal.Rejections(h))
}

func TestAHeadlineTellsABugFromAPitfall(t *testing.T) {
	for standing, f := range map[string]*search.Finding{
		"pitfall":        {},
		"damage":         {FollowsFrom: []checker.Property{checker.Lease}},
		"broken promise": {Promised: true},
		"accepted":       {Promised: true, Accepted: true},
	} {
		f.Property, f.Faults = checker.Data, []schedule.Kind{schedule.Pause}
		assert.Equal(t, standing+" data:pause: the resource lost an update", terminal.Headline(f))
	}
}

func TestEveryPropertyHasAMeaning(t *testing.T) {
	for _, property := range checker.Properties() {
		assert.NotEmpty(t, terminal.Meaning(property), property)
	}
}

func TestAFindingHasItsStoryItsScheduleAndTheEndOfItsLog(t *testing.T) {
	h := stalePause("A", history.OK)
	f := &search.Finding{Finding: citingAll(h), History: h, Replays: search.Replays{Tried: 3}}
	f.Summary = "B's update was lost."
	f.Seed.Protocol, f.Seed.Digest = "etcd-cas", "12d693b91d7c7ed8"
	for n := range 50 {
		f.Log = append(f.Log, fmt.Sprintf("line %d.", n))
	}
	told := terminal.Finding(f)
	assert.Regexp(t, `(?s)^  B's update was lost.*<- the cause.*protocol: etcd-cas.*line 10\..*line 49\..*does not replay`, told)
	assert.NotContains(t, told, "line 9.")
	assert.NotContains(t, told, f.Seed.Digest)
}
