// Package counter finds out which blocks of a lock's source run on simulated nodes. Package
// rebuild has an [Instrumenter] add a call to each block, and a [Recorder] notes the calls.
//
// A call passes no point, takes no lock and is unseen by the race detector, so it
// neither changes a case, nor adds a race to it, nor hides one.
package counter

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/locksim/locksim/internal/engine/goruntime"
)

// Variable is the environment variable that, set to "off", keeps counters out of a build.
const Variable = "LOCKSIM_LINES"

// Off reports whether the user has turned the counters off.
func Off() bool { return strings.EqualFold(strings.TrimSpace(os.Getenv(Variable)), "off") }

var errAbsent error

// SetAbsent records why this program lacks the counters that it should have. Call it before any case runs.
func SetAbsent(why error) { errAbsent = why }

// A unit is a package with counters, whose numbers in the program begin at first.
type unit struct {
	table           string
	first, counters int
}

// These have no initialisers, since a package with counters may be initialised before this one.
var (
	units []unit
	total int
	// active is the Recorder of the last node to be watched. A process runs one case at a time.
	active *Recorder
)

// Register is called by generated code as a package with counters is initialised, and returns the number of its first.
//
//go:linkname Register
func Register(table string, counters int) int {
	units = append(units, unit{table, total, counters})
	total += counters
	return total - counters
}

// Hit is called by generated code as a block begins.
//
//go:linkname Hit
//go:norace
func Hit(counter int) {
	r := active
	if r == nil || !goruntime.InCase() || r.ran[counter] {
		return
	}
	current := goruntime.CurrentNode()
	for w := r.nodes; w != nil; w = w.next {
		if w.node == current {
			r.ran[counter] = true
		}
	}
}

// A Recorder notes the blocks that run on the nodes that it watches, and no others. Its zero value is ready.
type Recorder struct {
	ran   []bool
	taken []bool   // those of ran that Take has returned
	nodes *watched // a list, because the race detector sees into maps and append
}

type watched struct {
	node any
	next *watched
}

// Watch has r watch the caller's node, if the caller is on one.
//
//go:norace
func (r *Recorder) Watch() {
	node := goruntime.CurrentNode()
	if node == nil || total == 0 {
		return
	}
	if r.ran == nil {
		r.ran = make([]bool, total)
	}
	r.nodes = &watched{node, r.nodes}
	active = r
}

// Forget lets go of the nodes of a case that has ended. What they ran stays recorded.
//
//go:norace
func (r *Recorder) Forget() { r.nodes = nil }

// Take returns the counters of the blocks that have run, less those that it has returned before. No case of r's may be running.
func (r *Recorder) Take() (counters []int) {
	if len(r.taken) < len(r.ran) {
		r.taken = make([]bool, len(r.ran))
	}
	for counter, ran := range r.ran {
		if ran && !r.taken[counter] {
			r.taken[counter], counters = true, append(counters, counter)
		}
	}
	return counters
}

// Add records the blocks that ran in another process of this program. r must have watched a node, and no case of its may be running.
func (r *Recorder) Add(counters []int) {
	for _, counter := range counters {
		r.ran[counter] = true
	}
}

// WatchingOpen returns open, changed so that r watches each node that calls it. Like WatchingSetup it is
// not inlined, so that its frame stays the engine's, and is left out of the stacks that users see.
//
//go:noinline
func WatchingOpen[Node, Handle any](r *Recorder, open func(Node) (Handle, error)) func(Node) (Handle, error) {
	if open == nil {
		return nil
	}
	return func(n Node) (Handle, error) {
		r.Watch()
		return open(n)
	}
}

// WatchingSetup is WatchingOpen for a function that returns only an error.
//
//go:noinline
func WatchingSetup[Node any](r *Recorder, setup func(Node) error) func(Node) error {
	if setup == nil {
		return nil
	}
	return func(n Node) error {
		r.Watch()
		return setup(n)
	}
}

// A Profile says, by Block.Counter, which blocks of one package have run.
type Profile struct {
	Table
	Ran []bool
}

// Profiles returns what r has recorded, which is nothing if it has watched no node or the program has no
// counters. An error says why the program lacks counters that it should have. No case of r's may be running.
func (r *Recorder) Profiles() ([]Profile, error) {
	if errAbsent != nil || r.ran == nil {
		return nil, errAbsent
	}
	profiles := make([]Profile, len(units))
	for i, u := range units {
		profiles[i].Ran = r.ran[u.first:][:u.counters]
		if err := json.Unmarshal([]byte(u.table), &profiles[i].Table); err != nil {
			return nil, fmt.Errorf("a table of counters cannot be read: %w", err)
		}
	}
	return profiles, nil
}
