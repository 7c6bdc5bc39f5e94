package checker_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

var update = flag.Bool("update", false, "rewrite the samples' stories")

const samples = "../testdata/histories"

// A sample is a history with the labels that its file gives.
type sample struct {
	history.History
	verdicts map[checker.Property]checker.Verdict
	culprits map[checker.Property]int
}

func readSample(t *testing.T, name string) sample {
	t.Helper()
	file, err := os.ReadFile(filepath.Join(samples, name+".jsonl"))
	require.NoError(t, err)
	h, err := history.Decode(bytes.NewReader(file), history.DecodeOptions{})
	require.NoError(t, err)
	s := sample{History: h, culprits: map[checker.Property]int{}}
	// A comment and the header come before the operations.
	for i, line := range bytes.Split(bytes.TrimSpace(file), []byte("\n"))[1:] {
		var labels struct {
			Verdicts map[checker.Property]checker.Verdict `json:"_verdicts"`
			Culprit  string                               `json:"_culprit"`
		}
		require.NoError(t, json.Unmarshal(line, &labels))
		if i == 0 {
			s.verdicts = labels.Verdicts
		}
		for p := range strings.FieldsSeq(labels.Culprit) {
			s.culprits[checker.Property(p)] = i - 1
		}
	}
	return s
}

func TestSamples(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(samples, "*.jsonl"))
	require.NoError(t, err)
	var stories strings.Builder
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		s := readSample(t, name)
		r := check(t, s.History)
		assert.Equal(t, s.verdicts, r.Verdicts, name)
		culprits := map[checker.Property]int{}
		for _, f := range r.Findings {
			culprits[f.Property] = f.Culprit
			fmt.Fprintf(&stories, "%s: %s, %v to %v, witness %v\n%s\n\n", name, f.Property, f.From, f.To, f.Witness, f.Summary)
		}
		assert.Equal(t, s.culprits, culprits, name)
	}
	golden := filepath.Join(samples, "stories.txt")
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(stories.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), stories.String())
}

func TestVerdictsOnlyKeepsLockAndJoint(t *testing.T) {
	for name, want := range map[string][]checker.Finding{
		"token-taken-late":     {{Property: checker.Token, Culprit: -1, Joint: true}},
		"token-after-failover": {{Property: checker.Token, Culprit: -1}},
		"writer-among-readers": {{Property: checker.Exclusion, Lock: "orders", Culprit: -1}, {Property: checker.Lease, Lock: "orders", Culprit: -1}},
	} {
		r, err := checker.Check(t.Context(), readSample(t, name).History, checker.Options{VerdictsOnly: true})
		require.NoError(t, err)
		assert.Equal(t, want, r.Findings, name)
	}
}

func TestALeaseThatIsOverOnArrivalIsNotCheckable(t *testing.T) {
	r := check(t, readSample(t, "answer-comes-late").History)
	assert.Equal(t, [2]int{2, 1}, [2]int{r.Grants, r.Checkable})
}

func TestAnEmptyHistoryPassesNothing(t *testing.T) {
	r := check(t, history.History{})
	for _, p := range checker.Properties() {
		assert.Equal(t, checker.NotApplicable, r.Verdicts[p], p)
	}
}

// accesses makes a history from steps such as "a read 0", "b write 1 g" with a
// grant, or "a send 1", a write with no answer. They come one after another.
func accesses(t *testing.T, steps string) (h history.History) {
	for n, step := range strings.Split(steps, ", ") {
		words := append(strings.Fields(step), "")
		value, err := strconv.ParseInt(words[2], 10, 64)
		require.NoError(t, err)
		at := time.Duration(n) * time.Second
		op := history.Op{Client: words[0], Kind: history.Kind(words[1]), Value: value, Grant: words[3], Call: at, Return: at + 1, Outcome: history.OK}
		if words[1] == "send" {
			op.Kind, op.Outcome = history.Write, history.Unknown
		}
		h.Ops = append(h.Ops, op)
	}
	return h
}

func TestAccessesWithNoGrantGoByTheirClient(t *testing.T) {
	for steps, want := range map[string]checker.Verdict{
		"a read 0, b read 0, b write 1, a write 2":                               checker.Broken,
		"a read 0 g, b read 0 h, b write 1, a write 2":                           checker.Broken,
		"a read 0, b read 0, b write 1 h, a write 2 g":                           checker.Broken,
		"a read 0, a send 1, b read 0, b write 2, a read 2, a write 3, b read 1": checker.Broken,
		"a read 0, a write 1, b read 1, b write 2, a read 2, a write 3":          checker.OK,
		"a read 0, a send 1, a read 0, a write 2, b read 1":                      checker.OK,
		"a read 0 g, b write 1 h, a write 2 i, a write 3":                        checker.OK,
	} {
		assert.Equal(t, want, check(t, accesses(t, steps)).Verdicts[checker.Data], steps)
	}
}

func TestWritesAtOneStampKeepTheirOrderWithOrWithoutAGrant(t *testing.T) {
	h := accesses(t, "b write 1, a read 1 g, a write 2 g, a write 3, a read 3")
	at := h.Ops[2].Call
	h.Ops[2].Return, h.Ops[3].Call, h.Ops[3].Return = at, at, at
	assert.Equal(t, checker.OK, check(t, h).Verdicts[checker.Data])
}

func TestDataPassesOnlyWhereAnUpdateCouldBeLost(t *testing.T) {
	for steps, want := range map[string]checker.Verdict{
		"a read 0":                        checker.NotApplicable,
		"a read 0 g, b read 0 h":          checker.NotApplicable,
		"a write 1, b write 2, a write 3": checker.NotApplicable,
		"a write 1 g, b write 2 h":        checker.NotApplicable,
		"a read 0, b write 1":             checker.NotApplicable,
		"a read 0 g, a send 1 g":          checker.OK,
		"a read 5":                        checker.Broken,
		"a write 1, b read 1":             checker.OK,
		"a read 0, a write 1":             checker.OK,
	} {
		assert.Equal(t, want, check(t, accesses(t, steps)).Verdicts[checker.Data], steps)
	}
}

func TestAMalformedHistoryIsAnError(t *testing.T) {
	h := readSample(t, "take-turns").History
	h.Ops[3].Return = 0
	_, err := checker.Check(t.Context(), h, checker.Options{})
	assert.EqualError(t, err, "operation 3: the return is 1s before the call")
}

func TestNamesStayText(t *testing.T) {
	h := readSample(t, "renewal-not-kept").History
	h.Ops[0].Client, h.Ops[1].Client, h.Ops[2].Client = "<img src=x> %s", "<img src=x> %s", "B\x1b[2J\n"
	summary := check(t, h).Findings[0].Summary
	assert.Contains(t, summary, "<img src=x> %s was granted")
	assert.Contains(t, summary, `"B\x1b[2J\n" was granted`)
	assert.NotContains(t, summary, "\x1b")
}

func TestCloseTimesGetMoreDigits(t *testing.T) {
	h := readSample(t, "pause-fenced").History
	h.Ops[3].Call, h.Ops[3].Return = 30*time.Second, 30*time.Second+2*time.Millisecond
	assert.Contains(t, check(t, h).Findings[0].Summary,
		"at 0.0s and paused from 0.2s to 45.2s. Its lease ran out at 30.0s. B was granted the lock at 30.002s.")
}
