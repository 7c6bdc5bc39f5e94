package checker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

// TestHistoriesInComments runs the small history that comes with each subtle rule.
// Package holds describes the notation.
func TestHistoriesInComments(t *testing.T) {
	for _, dir := range []string{"../internal/holds", "../internal/check/decide", "../model"} {
		files, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		found := 0
		for _, file := range files {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			lines := strings.Split(string(source), "\n")
			for n, line := range lines {
				want, isVerdict := strings.CutPrefix(codeInComment(line), "=> ")
				if !isVerdict {
					continue
				}
				found++
				t.Run(fmt.Sprintf("%s:%d", filepath.Base(file), n), func(t *testing.T) {
					expect(t, parseHistory(t, codeInComment(lines[n-1])), want)
				})
			}
		}
		assert.NotZero(t, found, dir)
	}
}

// codeInComment returns the text of a comment's indented line, or "" for any other line.
func codeInComment(line string) string {
	_, code, _ := strings.Cut(line, "//\t")
	return code
}

// expect holds h to verdicts such as "token broken, lease ok". After a colon may come
// words from the story of the first property.
func expect(t *testing.T, h history.History, want string) {
	r := check(t, h)
	agree(t, r, h)
	verdicts, words, _ := strings.Cut(want, ": ")
	for verdict := range strings.SplitSeq(verdicts, ", ") {
		property, _, _ := strings.Cut(verdict, " ")
		assert.Equal(t, verdict, fmt.Sprint(property, " ", r.Verdicts[checker.Property(property)]))
	}
	if words != "" {
		n := slices.IndexFunc(r.Findings, func(f checker.Finding) bool { return strings.HasPrefix(want, string(f.Property)) })
		require.NotEqual(t, -1, n)
		assert.Contains(t, r.Findings[n].Summary, words)
	}
}

func parseHistory(t *testing.T, text string) (h history.History) {
	for n, op := range strings.Split(text, "   ") {
		h.Ops = append(h.Ops, parseOp(t, op, time.Duration(n)*time.Second))
	}
	if h.Ops[0].Permits > 1 {
		return oracle.Semaphore(h, h.Ops[0].Permits)
	}
	return h
}

// parseOp reads an operation such as "A1 acquire [0, 5] until 30". One with no time is called at a given time.
func parseOp(t *testing.T, text string, at time.Duration) history.Op {
	words := strings.Fields(strings.NewReplacer("[", "between ", ",", "", "]", "").Replace(text))
	next := func() string {
		require.NotEmpty(t, words, text)
		word := words[0]
		words = words[1:]
		return word
	}
	number := func() int64 {
		n, err := strconv.ParseInt(next(), 10, 64)
		require.NoError(t, err, text)
		return n
	}
	seconds := func() time.Duration {
		if slices.Index(words, "never") == 0 {
			next()
			return history.Never
		}
		return time.Duration(number()) * time.Second
	}
	name := next()
	op := history.Op{Client: name[:1], Grant: name, Kind: history.Kind(next()), Call: at, Return: at + 1, Outcome: history.OK}
	if name == "server" {
		op.Client = ""
	}
	switch op.Kind {
	case history.Read, history.Write:
		op.Value = number()
		if name == op.Client {
			op.Grant = ""
		}
	case history.FaultPause, history.FaultCrash, history.FaultReset, history.FaultPartition, history.FaultCancel, history.FaultReject:
		op.Kind, op.Fault, op.Grant = history.Fault, string(op.Kind), ""
	case history.FaultCompact:
		op.Kind, op.Fault, op.Client, op.Grant = history.Fault, history.FaultCompact, "", ""
	case history.Expire, history.Probe:
		op.Grant = ""
	}
	for len(words) > 0 {
		word := next()
		switch word {
		case "at":
			op.Call = seconds()
			op.Return = op.Call
		case "between":
			op.Call, op.Return = seconds(), seconds()
		case "until":
			op.Until = seconds()
		case "ttl":
			op.TTL = seconds()
		case "session_ttl":
			op.SessionTTL = seconds()
		case "renewed":
			op.Renewed = true
		case "lock":
			op.Lock = next()
		case "deadline":
			op.Deadline = seconds()
		case "token":
			op.Token = number()
		case "permits":
			op.Permits = int(number())
		case "session":
			op.Session = next()
		case "shared":
			op.Shared = true
		default:
			op.Outcome = history.Outcome(word)
		}
	}
	if op.Return == history.Never {
		op.Outcome = history.Unknown
	}
	return op
}
