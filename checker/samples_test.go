package checker_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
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
		"writer-among-readers": {
			{Property: checker.Exclusion, Lock: "orders", Culprit: -1},
			{Property: checker.Lease, Lock: "orders", Culprit: -1},
		},
	} {
		r, err := checker.Check(t.Context(), readSample(t, name).History, checker.Options{VerdictsOnly: true})
		require.NoError(t, err)
		whole, err := checker.Check(t.Context(), readSample(t, name).History, checker.Options{})
		require.NoError(t, err)
		for i := range want {
			want[i].Acquires, want[i].Op = whole.Findings[i].Acquires, whole.Findings[i].Op
		}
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

func TestAccessesWithNoGrantGoByTheirClient(t *testing.T) {
	for text, want := range map[string]string{
		"A1 read 0   B1 read 0   B write 1   A write 2":                      "data broken",
		"A read 0   A write 1   B read 1   B write 2   A read 2   A write 3": "data ok",
		"A1 read 0   B1 write 1   A2 write 2   A write 3":                    "data ok",
	} {
		t.Run(text, func(t *testing.T) { expect(t, parseHistory(t, text), want) })
	}
}

func TestDataPassesOnlyWhereAnUpdateCouldBeLost(t *testing.T) {
	for text, want := range map[string]string{
		"A read 0":                          "data n/a",
		"A1 read 0   B1 read 0":             "data n/a",
		"A write 1   B write 2   A write 3": "data n/a",
		"A1 write 1   B1 write 2":           "data n/a",
		"A1 read 0   A1 write 1 unknown":    "data ok",
		"A write 1   B read 1":              "data ok",
		"A read 0   A write 1":              "data ok",
	} {
		t.Run(text, func(t *testing.T) { expect(t, parseHistory(t, text), want) })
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
