package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/tracer"
)

// A recorder writes the history.
type recorder struct {
	loop     *loop.Loop
	origin   time.Duration // the loop's time at which the history begins
	last     time.Duration // the latest stamp
	ops      []history.Op
	damage   string
	grants   int
	sessions map[int64]string
}

// now is the time in the history.
func (r *recorder) now() time.Duration { return r.loop.Now() - r.origin }

// stamp is now, moved on if need be so that stamps strictly rise. The checker takes
// equal stamps to be concurrent, and would allow an order that did not happen.
func (r *recorder) stamp() time.Duration {
	r.last = max(r.now(), r.last+1)
	return r.last
}

// begin records a call, which stays unknown until end, and returns its index.
func (r *recorder) begin(op history.Op) int {
	op.Call, op.Return, op.Outcome = r.stamp(), history.Never, history.Unknown
	r.ops = append(r.ops, op)
	return len(r.ops) - 1
}

func (r *recorder) end(i int, outcome history.Outcome, err error) {
	op := &r.ops[i]
	op.Return, op.Outcome = r.stamp(), outcome
	if err != nil {
		text := strings.ReplaceAll(tracer.Address.ReplaceAllString(err.Error(), "server"), "server->server", "client->server")
		op.Error = fmt.Sprintf("%.300s", text)
	}
}

// mark records something that took no time, and returns its index.
func (r *recorder) mark(op history.Op) int {
	i := r.begin(op)
	r.ops[i].Return, r.ops[i].Outcome = r.ops[i].Call, history.OK
	return i
}

func (r *recorder) newGrant() string {
	r.grants++
	return strconv.Itoa(r.grants)
}

// session names sessions in order of appearance, since a server's own ids, such
// as process ids, differ from run to run.
func (r *recorder) session(id int64) string {
	if r.sessions == nil {
		r.sessions = map[int64]string{0: ""}
	}
	if _, known := r.sessions[id]; !known {
		r.sessions[id] = "s" + strconv.Itoa(len(r.sessions))
	}
	return r.sessions[id]
}

func (r *recorder) has(kind history.Kind, outcome history.Outcome) bool {
	return slices.ContainsFunc(r.ops, func(op history.Op) bool { return op.Kind == kind && op.Outcome == outcome })
}

func (r *recorder) addDamage(text string) {
	if text != "" {
		r.damage = strings.TrimPrefix(r.damage+"; "+text, "; ")
	}
}
