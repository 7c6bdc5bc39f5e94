package sqltest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// A Script is a case whose only client runs statements of the test's own, as its first Acquire.
type Script struct {
	Server sim.Server
	DB     func(n *sim.Node) *sql.DB
	// Setup has the statements that run before the history begins.
	Setup  []string
	Faults []sim.Fault
	Plan   tracer.Plan
}

// Trace runs body with the server's state read.
func (s Script) Trace(t *testing.T, body func(n *sim.Node)) trace.Trace {
	t.Helper()
	called := false
	p := SessionLock(t, s.Server, func(ctx context.Context, n *sim.Node) (int64, error) {
		if called {
			return 0, s.DB(n).PingContext(ctx) // the probe must be seen to reach the server
		}
		called = true
		body(n)
		return 0, nil
	})
	p.Setup = func(n *sim.Node) error {
		db := s.DB(n)
		for _, statement := range s.Setup {
			Exec(t, db, statement)
		}
		return db.Close()
	}
	outcome := recipetest.Inspected(t, p, sim.Schedule{Clients: 1, Faults: s.Faults, Runtime: "stock"}, s.Plan)
	require.True(t, called)
	return outcome.Trace
}

// Pair is Trace for a body that uses two connections, numbered 1 and 2.
func (s Script) Pair(t *testing.T, body func(a, b *sql.Conn)) trace.Trace {
	t.Helper()
	return s.Trace(t, func(n *sim.Node) {
		db := s.DB(n)
		body(Conn(t, n, db), Conn(t, n, db))
	})
}

// Blocked runs a statement that must wait until free is called, a second later, and then succeed.
func Blocked(t *testing.T, r Runner, statement string, free func()) {
	t.Helper()
	done := make(chan struct{})
	time.AfterFunc(time.Second, func() {
		defer close(done)
		free()
	})
	Takes(t, time.Second, func() { Exec(t, r, statement) })
	<-done
}

// Messages lists what client A and the server said, as "command DELETE: DELETE FROM locks" and "  answer: DELETE 1".
// It checks that each answer is paired with a request.
func Messages(t *testing.T, tr trace.Trace) (lines []string) {
	t.Helper()
	for _, m := range tr.Messages {
		switch {
		case m.Node != "A" || m.Server != tr.Lanes[0].Server || m.Text == "(the connection ends)":
		case m.Reply:
			require.Equal(t, m.Kind == trace.Notification, m.Pair == trace.None, m.Text)
			lines = append(lines, fmt.Sprintf("  %s: %s", m.Kind, m.Text))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace(string(m.Kind)+" "+m.Verb), m.Text))
		}
	}
	return lines
}

// Changes lists a trace's changes, as "created row locks(id=1) {owner=a} by INSERT …". A connection's
// entry has its number, and its marks. It checks that a command names each entry that it changes.
func Changes(t *testing.T, tr trace.Trace) (lines []string) {
	t.Helper()
	for _, c := range tr.Changes {
		e := c.Entry
		words := []string{string(c.Step), e.Kind, e.Name}
		if e.Value != "" {
			words = append(words, "{"+e.Value+"}")
		}
		if e.Conn != 0 {
			words = append(words, fmt.Sprint("of ", e.Node, e.Conn))
		}
		if e.Transaction {
			words = append(words, "(transaction)")
		}
		if e.Waiting {
			words = append(words, "(waiting)")
		}
		by := string(c.Why)
		if c.Why == trace.ByRequest {
			m := tr.Messages[c.By]
			by = m.Text
			require.True(t, len(m.Keys) == 0 || m.Names(&e), "%q does not name %s", m.Keys, &e)
		}
		lines = append(lines, strings.Join(slices.Concat(words, []string{"by", by}), " "))
	}
	return lines
}
