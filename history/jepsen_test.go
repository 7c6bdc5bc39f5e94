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
		{Client: "Process 0", Kind: history.Release, Grant: "2", Call: 400, Return: 500, Outcome: history.No, Error: `[:not-found "no such lease"]`},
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
		"two holders":          {calls("0 acquire ok nil", "1 acquire ok nil"), checker.Broken},
		"two locks":            {calls("0 acquire ok [1 nil]", "1 acquire ok [2 nil]"), checker.OK},
		"a refused re-entry":   {calls("0 lock ok nil", "0 lock fail nil", "0 unlock ok nil", "1 lock ok nil"), checker.OK},
		"a re-entry":           {calls("0 acquire ok {:fence 3}", "0 acquire ok {:fence 3}", "0 release ok nil", "0 release ok nil", "1 acquire ok nil"), checker.OK},
		"an inner release":     {calls("0 acquire ok nil", "0 acquire ok nil", "0 release ok nil", "1 acquire ok nil"), checker.Broken},
		"a second fence":       {calls("0 acquire ok {:fence 3}", "0 acquire ok {:fence 4}"), checker.Broken},
		"an unknown acquire":   {calls("0 acquire info nil", "0 release ok nil"), checker.OK},
		"a stranger's release": {calls("0 acquire ok nil", "1 release ok nil"), checker.Broken},
		"a holder denied":      {calls("0 acquire ok nil", "0 release fail nil\t:not-held"), checker.Broken},
		"a release not sent":   {calls("0 acquire ok nil", "0 release fail nil\t:connection-refused", "0 release ok nil"), checker.OK},
	} {
		r, err := checker.Check(t.Context(), decode(t, c.file), checker.Options{})
		require.NoError(t, err)
		assert.Equal(t, c.lease, r.Verdicts[checker.Lease], name)
	}
}

func TestJepsenErrorsNameTheLineAndTheCause(t *testing.T) {
	const invoke = "{:type :invoke, :f :acquire, :process 0, :time 1}\n"
	for file, want := range map[string]string{
		invoke + invoke[:20]: "line 2: the event is cut off",
		"[" + invoke:         "the file is cut off",
		invoke + invoke:      `line 2: process "0" is invoked again while its call on line 1`,
		invoke + "{:type :ok, :f :acquire, :process 1, :time 2}":    `line 2: process "1" completes "acquire", which it did not invoke`,
		invoke + "{:type :ok, :f :acquire}":                         "line 2: missing field :process",
		invoke + "{:type :fine, :f :acquire, :process 0, :time 2}":  `line 2: unknown :type "fine"`,
		invoke + "{:type :invoke, :f :cas, :process 1, :time 2}":    `line 2: unknown :f "cas"`,
		invoke + "{:type :ok, :f :acquire, :process 0, :time \"\"}": "line 2: not a Jepsen event",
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
