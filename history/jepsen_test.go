package history_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

func TestJepsenEventsBecomeOperations(t *testing.T) {
	want := []history.Op{
		{Client: "Process 2", Kind: history.Release, Grant: "1", Call: 50, Return: 60, Outcome: history.No, Error: "not-held"},
		{Client: "Process 0", Kind: history.Acquire, Grant: "2", Call: 100, Return: 200, Outcome: history.OK, Token: 7},
		{Client: "Process 1", Kind: history.Acquire, Grant: "3", Call: 101, Return: 300, Outcome: history.Unknown, Error: "timeout"},
		{Kind: history.Fault, Fault: "nemesis", Call: 250, Return: 450, Text: "Jepsen's nemesis was at work"},
		{
			Client: "Process 0", Kind: history.Release, Grant: "2", Call: 400, Return: 500,
			Outcome: history.No, Error: `[:not-found "no such lease"]`,
		},
		{Client: "Process 2", Kind: history.Acquire, Grant: "4", Call: 600, Return: history.Never, Outcome: history.Unknown},
	}
	lines := sample(t, "jepsen.edn")
	for name, file := range map[string]string{
		"a map a line":  lines,
		"one vector":    "[" + lines + "]",
		"on one line":   "(" + strings.ReplaceAll(lines, "\n", ", ") + ")",
		"pretty":        "[" + strings.ReplaceAll(lines, ", :", "\n  :") + "]",
		"tagged record": strings.ReplaceAll(lines, "{:type", "#jepsen.history.Op{:type"),
	} {
		assert.Equal(t, want, decode(t, file).Ops, name)
	}

	// The text has no times, so each event is a second after the one before.
	for i, events := range [][2]time.Duration{{1, 2}, {3, 5}, {4, 7}, {6, 9}, {8, 10}} {
		want[i].Call, want[i].Return = events[0]*time.Second, events[1]*time.Second
	}
	want[5].Call = 11 * time.Second
	assert.Equal(t, want, decode(t, sample(t, "jepsen.txt")).Ops)
}

func TestJepsenLeasesCountFromTheirOwnTime(t *testing.T) {
	h, err := history.Decode(strings.NewReader(sample(t, "jepsen.edn")), history.DecodeOptions{TTL: 1000})
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{0, 1100, 1090}, []time.Duration{h.Ops[0].Until, h.Ops[1].Until, h.Ops[2].Until})

	_, err = history.Decode(strings.NewReader(sample(t, "jepsen.txt")), history.DecodeOptions{TTL: 1000})
	assert.ErrorContains(t, err, "line 1: the event has no time, so a ttl cannot apply")
}

// calls makes a history.txt from calls such as "0 acquire ok nil", one after another.
func calls(list ...string) string {
	var file strings.Builder
	for _, call := range list {
		f := strings.SplitN(call, " ", 4)
		value := "nil"
		if strings.HasPrefix(f[3], "[") {
			value = f[3]
		}
		file.WriteString(f[0] + "\t:invoke\t:" + f[1] + "\t" + value + "\n" + f[0] + "\t:" + f[2] + "\t:" + f[1] + "\t" + f[3] + "\n")
	}
	return file.String()
}

func TestJepsenVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		file  string
		lease checker.Verdict
	}{
		"two holders":        {calls("0 acquire ok nil", "1 acquire ok nil"), checker.Broken},
		"two locks":          {calls("0 acquire ok [1 nil]", "1 acquire ok [2 nil]"), checker.OK},
		"a refused re-entry": {calls("0 lock ok nil", "0 lock fail nil", "0 unlock ok nil", "1 lock ok nil"), checker.OK},
		"a re-entry": {
			calls("0 acquire ok {:fence 3}", "0 acquire ok {:fence 3}", "0 release ok nil", "0 release ok nil", "1 acquire ok nil"),
			checker.OK,
		},
		"an inner release": {
			calls("0 acquire ok nil", "0 acquire ok nil", "0 release ok nil", "1 acquire ok nil"),
			checker.Broken,
		},
		"a second fence":       {calls("0 acquire ok {:fence 3}", "0 acquire ok {:fence 4}"), checker.Broken},
		"an unknown acquire":   {calls("0 acquire info nil", "0 release ok nil"), checker.OK},
		"a stranger's release": {calls("0 acquire ok nil", "1 release ok nil"), checker.Broken},
		"a holder denied":      {calls("0 acquire ok nil", "0 release fail nil\t:not-held"), checker.Broken},
		"a release refused":    {calls("0 acquire ok nil", "0 release fail nil\t:quorum", "1 acquire ok nil"), checker.Broken},
		"a release timed out":  {calls("0 acquire ok nil", "0 release fail nil\t:timeout", "1 acquire ok nil"), checker.OK},
		"a renewal not sent":   {calls("0 acquire ok nil", "0 renew fail nil\t:client-down", "0 release ok nil"), checker.OK},
		"a mutex taken twice":  {calls("0 acquire ok nil", "0 acquire ok nil"), checker.Broken},
		"a nested hold": {
			calls("0 acquire ok nil", "0 acquire ok nil", "0 release ok nil", "0 release ok nil", "1 acquire ok nil"),
			checker.OK,
		},
		"a fenced inner one": {
			calls("0 acquire ok {:fence 3}", "0 acquire ok {:fence 3}", "0 release ok nil", "1 acquire ok {:fence 4}"),
			checker.Broken,
		},
		"a new number": {
			calls("1 acquire fail nil", "0 acquire info nil", "2 release ok nil", "1 acquire ok nil"),
			checker.OK,
		},
		"a new client": {
			calls("1 acquire fail nil", "0 acquire ok nil", "0 renew info nil", "2 release fail nil\t:not-held"),
			checker.OK,
		},
		"another thread": {calls("1 acquire fail nil", "0 acquire info nil", "1 release ok nil"), checker.Broken},
		"another owner": {
			calls(`0 acquire ok {:client "a"}`, "0 renew info nil", `2 release ok {:client "b"}`),
			checker.Broken,
		},
		"a release not sent": {
			calls("0 acquire ok nil", "0 release fail nil\t:connection-refused", "0 release ok nil"),
			checker.OK,
		},
	} {
		r, err := checker.Check(t.Context(), decode(t, c.file), checker.Options{})
		require.NoError(t, err)
		assert.Equal(t, c.lease, r.Verdicts[checker.Lease], name)
	}
}

func verdicts(t *testing.T, h history.History) map[checker.Property]checker.Verdict {
	t.Helper()
	r, err := checker.Check(t.Context(), h, checker.Options{VerdictsOnly: true})
	require.NoError(t, err)
	return r.Verdicts
}

func TestAFailedReleaseIsReadByItsError(t *testing.T) {
	const didNothing = history.Outcome("")
	for outcome, failures := range map[history.Outcome][]string{
		history.No: {
			":not-held", ":not-lock-owner", ":not-permit-owner", ":invalid-owner", ":does-not-exist", ":lease-expired",
			":no-such-lease", `[:not-found "requested lease not found"]`,
			"Current thread is not owner of the lock!", "IllegalMonitorStateException",
		},
		history.Unknown: {
			":timeout", ":timed-out", "Read timed out", "SocketTimeoutException", ":deadline-exceeded",
			"timed out\n\tat Lock.notHeld",
		},
		didNothing: {
			"", ":quorum", ":client-down", ":unknown-host", ":connection-refused", ":no-leader", ":not-leader", ":leader-not-found",
			"no such host", ":connect-timeout", `[:unavailable "io exception"]`, ":connection-lost", ":no-node-available",
		},
	} {
		for _, failure := range failures {
			h := decode(t, calls("0 acquire ok nil", "0 release fail nil\t"+failure))
			require.Len(t, h.Ops, 2, failure)
			assert.Equal(t, outcome, h.Ops[1].Outcome, failure)
			assert.Equal(t, outcome == didNothing, h.Ops[1].Kind == history.Stop, failure)
			assert.Equal(t, 3*time.Second, h.Ops[1].Call, failure)
			assert.Contains(t, h.Assumed[1], "A failed release", failure)
		}
	}
}

func TestAReleaseThatDidNothingEndsTheBeliefAndIsTold(t *testing.T) {
	h := decode(t, calls("0 acquire ok nil", "0 release fail nil\t:quorum", "1 acquire ok nil"))
	r, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	assert.Equal(t, checker.OK, r.Verdicts[checker.Exclusion])
	assert.Contains(t, r.Findings[0].Summary, "Process 0 stopped using the lock at 3.0s: its release had failed (quorum).")
}

func TestAnOKReleaseWithAnErrorProvesNothing(t *testing.T) {
	for failure, want := range map[string]history.Outcome{"": history.OK, ":not-found": history.Done} {
		assert.Equal(t, want, decode(t, calls("0 acquire ok nil", "0 release ok nil\t"+failure)).Ops[1].Outcome)
	}
}

func TestTokensGoByManyNames(t *testing.T) {
	for value, want := range map[string]int64{
		"{:fence 7}": 7, `{:owner "a", :token 7}`: 7, "{:fencing-token 7N}": 7, "#:lock{:fence 7}": 7, "#my.Grant{:fence 7}": 7,
		"[k {:load 1/2, :fence 7}]": 7, "{:token 1, :fence 7}": 7, `{:token "f3a9"}`: 0, "{:fence nil}": 0, "#{:fence 7}": 0,
	} {
		assert.Equal(t, want, decode(t, calls("0 acquire ok "+value)).Ops[0].Token, value)
	}
}

func TestWhatClojurePrintsIsPassedOver(t *testing.T) {
	const file = `{:type :invoke, :f :acquire, :process 0, :time 1, :value X}
{:extra X, X 1, :type :ok, :f :acquire, :process 0, :time 2, :value {:about X, :fence 7}}
{:type :info, :f :start, :process :nemesis, :time 3, :value [:shaped {"n1" X}]}
{:type :invoke, :f :release, :process 0, :time 4}
{:type :info, :f :release, :process 0, :time 5, :error [:odd X], :exception {:via [{:data X}]}}`
	want := decode(t, strings.ReplaceAll(file, "X", "nil"))
	require.EqualValues(t, 7, want.Ops[0].Token)
	for _, printed := range []string{
		"1/2", "##Inf", "##-Inf", "##NaN", "#:ns{:a 1}", `#"\d+\"[}"`, `#object[demo.Conn 0x5f2108b5 "demo.Conn@5f"]`,
		":20%", "#'user/f",
		`#inst "2026-01-01"`, "#{{} ()}", `\}`, `\"`, "1.5M", "#error {\n :cause \"x\"}", "#_ignored kept", "{{:a 1} 2}",
	} {
		assert.Equal(t, want.Digest(), decode(t, strings.ReplaceAll(file, "X", printed)).Digest(), printed)
	}
}

func TestAnErrorInTextMayHaveSeveralLines(t *testing.T) {
	h := decode(t, calls("0 acquire ok nil", "0 release fail nil\tServer said:\n  3 tries\n\n\t:cause :not-held",
		"1 acquire info nil\t\nat the end"))
	require.Len(t, h.Ops, 3)
	assert.Equal(t, history.No, h.Ops[1].Outcome)
	assert.Equal(t, []string{"Server said: 3 tries :cause :not-held", "at the end"}, []string{h.Ops[1].Error, h.Ops[2].Error})
}

func TestNemesesBecomeFaults(t *testing.T) {
	// Each operation is two events, so the nth begins at 2n-1 seconds.
	for operations, want := range map[string][]string{
		"start stop start":           {"1s-3s was at work", "5s- was at work"},
		"kill start start":           {"1s-3s had killed servers"},
		"pause kill resume start":    {"1s-5s had paused servers", "3s-7s had killed servers"},
		"kill-master start-master":   {"1s-3s had killed servers"},
		"bump-clock reset-clock":     {"1s-3s had set servers' clocks wrong"},
		"start-partition-ring stop":  {"1s-3s was at work"},
		"resume stop-packet compact": nil,

		"start-packet start-partition stop-partition stop-packet": {"1s-7s was at work", "3s-5s was at work"},
	} {
		var file strings.Builder
		for f := range strings.FieldsSeq(operations) {
			file.WriteString(strings.Repeat(":nemesis\t:info\t:"+f+"\tnil\n", 2))
		}
		var got []string
		for _, op := range decode(t, file.String()+calls("0 acquire ok nil")).Ops {
			end := strings.TrimPrefix(op.Return.String(), history.Never.String())
			if op.Kind == history.Fault {
				got = append(got, op.Call.String()+"-"+end+strings.TrimPrefix(op.Text, "Jepsen's nemesis"))
			}
		}
		assert.Equal(t, want, got, operations)
	}
	lastStart := ":nemesis\t:info\t:start\t:all\n:nemesis\t:info\t:start\t{}\n"
	assert.Len(t, decode(t, calls("0 acquire ok nil")+lastStart).Ops, 1)
}

func TestJepsenSaysWhatItAssumed(t *testing.T) {
	for want, file := range map[string]string{
		"is a second grant.*1 call, at 3.000s":    calls("0 acquire ok nil", "0 acquire ok nil"),
		"is a re-entry":                           calls("0 acquire ok {:fence 1}", "0 acquire ok {:fence 1}"),
		"is the same client":                      calls("0 acquire info nil", "2 release ok nil"),
		":token is a fencing token.*2 calls, the": calls("0 acquire ok {:token 1}", "1 acquire ok {:token 2}"),
	} {
		assumed := decode(t, file).Assumed
		require.Len(t, assumed, 2, want)
		assert.Contains(t, assumed[0], "The file gives no times")
		assert.Regexp(t, want, assumed[1])
	}
}

func TestATTLNeedsJepsensTimesInNanoseconds(t *testing.T) {
	const file = "{:type :invoke, :f :lock, :process 0, :time 1772618400000}\n{:type :ok, :f :lock, :process 0, :time 1772618400002}"
	_, err := history.Decode(strings.NewReader(file), history.DecodeOptions{TTL: time.Second})
	assert.ErrorContains(t, err, "line 1: :time is 1772618400000, which looks like milliseconds since 1970")
}

func TestJepsenErrorsNameTheLineAndTheCause(t *testing.T) {
	const invoke = "{:type :invoke, :f :acquire, :process 0, :time 1}\n"
	for file, want := range map[string]string{
		invoke + invoke[:20]: "line 2: the event is cut off",
		"[" + invoke:         "the file is cut off",
		invoke + invoke:      `line 2: process "0" is invoked again while its call on line 1`,
		invoke + "{:type :ok, :f :acquire, :process 1, :time 2}": `line 2: process "1" completes "acquire", ` +
			"which it did not invoke",
		invoke + "{:type :ok, :f :acquire}":                               "line 2: missing field :process",
		invoke + "{:type :fine, :f :acquire, :process 0, :time 2}":        `line 2: unknown :type "fine"`,
		invoke + "{:type :invoke, :f :cas, :process 1, :time 2}":          `line 2: unknown :f "cas"`,
		invoke + "{:type :ok, :f :acquire, :process 0, :time \"\"}":       "line 2: not a Jepsen event",
		invoke + "{:type :ok, :f}":                                        "line 2: not a Jepsen event: a map has a key with no value",
		calls("0 acquire ok {:fence 1.5}"):                                `line 2: the value's :fence is "1.5"`,
		calls("0 acquire ok nil") + "stray\n" + calls("1 acquire ok nil"): "line 3: the line is cut off",
		"0\t:fail\t:acquire\tnil\tone\ntwo\n" + calls("1 acquire ok nil"): `line 1: process "0" completes`,
		invoke + "oops":        "line 2: found 'o' where the next event",
		invoke + "#_" + invoke: "line 2: an event is commented out",
		invoke + "{:value " + strings.Repeat("[", 100):          "line 2: the nesting is over the limit",
		invoke + "{:value " + strings.Repeat("#a ", 100) + "1}": "the nesting is over the limit",
		invoke + "{:value \"" + strings.Repeat("a", 1<<20):      "line 2: the event is not closed within the limit",
		"0\t:invoke\t:acquire\tnil\n0\t:ok\t:acq":               "line 2: the line is cut off",
	} {
		_, err := history.Decode(strings.NewReader(file), history.DecodeOptions{})
		assert.ErrorContains(t, err, want)
	}
}
