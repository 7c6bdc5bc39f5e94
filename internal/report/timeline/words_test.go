package timeline_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

type kindAndOutcome struct {
	kind    history.Kind
	outcome history.Outcome
}

// wantedWords has the label and the phrase of A's operations on the value 3. A
// kind that has no answer is listed with no outcome.
var wantedWords = map[kindAndOutcome][2]string{
	{history.Acquire, history.OK}:      {"granted", "A was granted the lock"},
	{history.Acquire, history.No}:      {"refused", "A was refused the lock"},
	{history.Acquire, history.Unknown}: {"acquire: outcome unknown", "A never learned the outcome of its acquire"},
	{history.Renew, history.OK}:        {"renews", "A renewed its lease"},
	{history.Renew, history.No}:        {"renewal finds the lock gone", "A's renewal found the lock gone"},
	{history.Renew, history.Unknown}:   {"renewal: outcome unknown", "A never learned the outcome of its renewal"},
	{history.Release, history.OK}:      {"releases", "A released the lock"},
	{history.Release, history.No}:      {"release finds the lock gone", "A's release found the lock gone"},
	{history.Release, history.Unknown}: {"release: outcome unknown", "A never learned the outcome of its release"},
	{history.Release, history.Done}:    {"calls release", "A called release"},
	{history.Read, history.OK}:         {"reads 3", "A read 3"},
	{history.Read, history.No}:         {"read rejected", "A's read was rejected by the resource"},
	{history.Read, history.Unknown}:    {"read: outcome unknown", "A never learned the outcome of its read"},
	{history.Write, history.OK}:        {"writes 3", "A wrote 3"},
	{history.Write, history.No}:        {"write rejected", "A's write of 3 was rejected by the resource"},
	{history.Write, history.Unknown}:   {"write of 3: outcome unknown", "A never learned the outcome of its write of 3"},
	{history.Probe, history.OK}:        {"a new client gets the lock", "A, a new client, got the lock"},
	{history.Probe, history.No}:        {"a new client never gets the lock", "A, a new client, never got the lock"},
	{history.Probe, history.Unknown}:   {"attempt: outcome unknown", "A never learned the outcome of its attempt"},
	{history.Check, history.OK}:        {"is told it holds the lock", "A was told that it still held the lock"},
	{history.Check, history.No}:        {"is told the lock is lost", "A was told that the lock was lost"},
	{history.Check, history.Unknown}:   {"check: outcome unknown", "A never learned the outcome of its check"},
	{history.Stop, ""}:                 {"stops believing", "A stopped believing that it held the lock"},
	{history.Expire, ""}:               {"session ends", "A's session ended"},
	{history.Fault, ""}:                {"pause", "A had a fault: pause"},
}

// declaredValues returns the constants of one of package history's string types.
// It reads them from the source, so that a new constant cannot be overlooked.
func declaredValues(t *testing.T, typeName string) (values []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../../history/history.go", nil, 0)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		declared, ok := spec.Type.(*ast.Ident)
		if ok && declared.Name == typeName {
			value, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			require.NoError(t, err)
			values = append(values, value)
		}
	}
	return values
}

func TestEveryKindAndOutcomeHasItsWords(t *testing.T) {
	outcomes := append(declaredValues(t, "Outcome"), "")
	reached := map[kindAndOutcome]bool{}
	for _, kind := range declaredValues(t, "Kind") {
		for _, outcome := range outcomes {
			op := history.Op{
				Client: "A", Grant: "a1", Kind: history.Kind(kind), Outcome: history.Outcome(outcome),
				Value: 3, Fault: history.FaultPause,
			}
			if (history.History{Ops: []history.Op{op}}).Validate() != nil {
				continue
			}
			key := kindAndOutcome{op.Kind, op.Outcome}
			if _, hasNoAnswer := wantedWords[kindAndOutcome{op.Kind, ""}]; hasNoAnswer {
				key.outcome = ""
			}
			require.Contains(t, wantedWords, key)
			got := [2]string{timeline.Label(&op), timeline.Phrase(&op)}
			assert.Equal(t, wantedWords[key], got)
			reached[key] = true
		}
	}
	assert.Len(t, reached, len(wantedWords))
}

func TestWordsFollowAnOperationsDetails(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		op            history.Op
		label, phrase string
	}{
		{
			history.Op{Client: "A", Kind: history.Acquire, Outcome: history.OK, Token: 7, TTL: 30 * s, Return: 30 * s},
			"granted (token 7)", "A was granted the lock (token 7)",
		},
		{
			history.Op{Client: "A", Kind: history.Acquire, Outcome: history.OK, TTL: 30 * s, Return: 31 * s},
			"granted too late", "A heard of its grant after its lease had run out",
		},
		{
			history.Op{Client: "A", Kind: history.Release, Outcome: history.Unknown, Return: history.Never},
			"release never returns", "A's release never returned",
		},
		{
			history.Op{Client: "A", Kind: history.Write, Outcome: history.OK, Value: 2, Text: "9 in stock"},
			"writes 9 in stock", "A wrote 9 in stock",
		},
		{
			history.Op{Client: "A", Kind: history.Acquire, Outcome: history.No, Return: 5, Deadline: 5},
			"gives up", "A waited for the lock until it gave up",
		},
		{
			history.Op{Client: "A", Kind: history.Stop, Text: "it crashed"},
			"stops believing: it crashed", "A stopped believing that it held the lock: it crashed",
		},
		{history.Op{Client: "A", Kind: history.Fault, Fault: history.FaultPause, Text: "A was paused"}, "pause", "A was paused"},
		{history.Op{Kind: history.Fault}, "fault", "a server had a fault"},
		{history.Op{Kind: history.Probe, Outcome: history.OK}, "a new client gets the lock", "the probe, a new client, got the lock"},
	} {
		assert.Equal(t, c.label, timeline.Label(&c.op))
		assert.Equal(t, c.phrase, timeline.Phrase(&c.op))
	}
}

func TestWordsClipAHistorysTextAndMakeItSafe(t *testing.T) {
	hostile := "\x1b[2J" + strings.Repeat("x", 1000)
	for key := range wantedWords {
		op := history.Op{Client: hostile, Kind: key.kind, Outcome: key.outcome, Text: hostile, Fault: hostile}
		for _, words := range []string{timeline.Label(&op), timeline.Phrase(&op)} {
			assert.NotContains(t, words, "\x1b")
			assert.Less(t, len(words), 400)
		}
	}
}

func TestTimesAreWrittenInSeconds(t *testing.T) {
	assert.Equal(t, "1.500s", timeline.Seconds(1500*time.Millisecond, 3))
	assert.Equal(t, "45.2s", timeline.Seconds(45206*time.Millisecond, 1))
	for d, want := range map[time.Duration]string{0: "0s", 100 * time.Second: "100s", 1500 * time.Microsecond: "0.0015s"} {
		assert.Equal(t, want, timeline.ExactSeconds(d))
	}
}
