package client

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/process"
)

// How long a process has to close its clients, on each clock.
const (
	closeLimit     = 5 * time.Minute
	wallCloseLimit = 10 * time.Second
)

// A runner lets a session's process run, on one clock or the other.
type runner interface {
	// run sends the requests that are queued, and takes the answers that can be had now.
	run()
	// changed is engine.Child's.
	changed()
	// beginEnd readies the process to be closed, whatever its node has been through, and finish follows that.
	beginEnd()
	finish()
}

// A session is one case's use of an instance. It implements engine.Child, and only the loop touches it unless a field says otherwise.
type session struct {
	*instance
	entry  *process.Entry[*instance] // held from Begin to End
	cold   bool
	host   *engine.Host
	runner runner

	pending map[int64]*call
	losses  map[int64]chan struct{} // by grant, until each is closed
	handles atomic.Int64            // how many have been opened; any goroutine may use it
	logged  int64                   // how much of the log has been copied

	failed  bool       // the process is of no further use
	ending  bool       // the case is over, and the process is closing its clients
	ended   chan error // nil once it has been sent to
	spoiled error      // why the process cannot serve another case
}

// A call is a request that awaits its answer.
type call struct {
	request
	worker     int
	onAnswered func(answer)
}

// noWorker is the worker of a request that the session makes for itself.
const noWorker = -1

func newSession(entry *process.Entry[*instance]) *session {
	s := &session{
		instance: entry.Process, entry: entry, cold: entry.Process.cases == 0,
		pending: map[int64]*call{}, losses: map[int64]chan struct{}{},
	}
	s.runner = &poller{session: s}
	if s.simulation != nil {
		s.runner = newStepper(s)
	}
	return s
}

// Cold implements engine.Child.
func (s *session) Cold() bool { return s.cold }

// Changed implements engine.Child.
func (s *session) Changed() { s.runner.changed() }

// Log implements engine.Child.
func (s *session) Log() string { return s.running.LogTail() }

// Begin implements engine.Child.
func (s *session) Begin(host *engine.Host) {
	s.entry.Hold()
	s.host, s.ended = host, make(chan error, 1)
	s.cases++
	if !s.cold {
		s.running.ClearLog()
	}
	seed := uint32(s.seed()%(1<<31-1)) + 1
	host.After(0, func() {
		s.send(&call{request{Op: "begin", Node: host.Name(), Seed: seed}, noWorker, func(a answer) {
			if a.Result != ok {
				s.fail(fmt.Errorf("its begin failed: %s", a.Error))
			}
		}})
	})
}

// seed differs between the nodes of a case.
func (s *session) seed() uint64 {
	hash := fnv.New64a()
	if s.cold { // an id that a library makes once must not be that of another process, which first had the same name
		fmt.Fprint(hash, s.slot)
	}
	fmt.Fprint(hash, s.host.Name(), " ", s.host.Seed(), " ", s.host.Name())
	return hash.Sum64()
}

// stopped reports whether the process must not run now.
func (s *session) stopped() bool {
	heldUp := s.host.Paused() && !s.ending
	return s.failed || s.ended == nil || heldUp
}

func (s *session) after(d time.Duration, f func()) *loop.Event {
	if s.ending {
		return s.host.AfterCase(d, f)
	}
	return s.host.After(d, f)
}

func (s *session) send(c *call) {
	c.ID = s.channel.send(c.request)
	s.pending[c.ID] = c
	s.runner.run()
}

// cancel asks the process to interrupt a call, unless that has answered.
func (s *session) cancel(c *call) {
	if s.pending[c.ID] == c {
		s.channel.send(request{Op: "cancel", Call: c.ID})
		s.runner.run()
	}
}

// receive acts on the lines that have arrived.
func (s *session) receive() error {
	lines, readErr := s.channel.receive()
	for _, line := range lines {
		a, err := parseAnswer(line)
		if err != nil {
			return err
		}
		c := s.pending[a.ID]
		switch {
		case a.Event != "" && (a.Grant < 1 || a.Grant > s.channel.lastID || s.pending[a.Grant] != nil):
			return nonsense(line, errors.New("it names no grant that has been made"))
		case a.Event != "" && s.losses[a.Grant] != nil:
			close(s.losses[a.Grant])
			delete(s.losses, a.Grant)
		case a.Event != "":
		case c == nil:
			return nonsense(line, errors.New("it answers no request that is pending"))
		default:
			delete(s.pending, a.ID)
			c.onAnswered(a)
		}
	}
	if s.ending && len(s.pending) == 0 {
		s.after(0, s.finish)
	}
	return readErr
}

// copyLog adds what the process has written to its node's log, in a traced case.
func (s *session) copyLog() {
	if !s.host.Traced() || s.ending {
		return
	}
	var lines []string
	lines, s.logged = s.running.LogFrom(s.logged)
	for _, line := range lines {
		s.host.Log(line)
	}
}

// fail gives the process up. That ends the case with no verdict, unless it has one already.
func (s *session) fail(err error) {
	if s.failed {
		return
	}
	s.failed, s.dirty = true, true
	if s.ending {
		s.spoil(fmt.Errorf("it failed as it closed its clients: %w", err))
		s.after(0, s.finish)
		return
	}
	s.host.Fail(s.running.Explain(err))
	s.running.Kill()
}

// spoil has the process replaced after this case.
func (s *session) spoil(why error) { s.dirty, s.spoiled = true, cmp.Or(s.spoiled, why) }

// End implements engine.Child.
func (s *session) End() error {
	ended := s.ended
	s.host.AfterCase(0, s.closeClients)
	return <-ended
}

func (s *session) closeClients() {
	s.ending = true
	s.runner.beginEnd()
	if s.failed {
		s.finish()
		return
	}
	for _, id := range slices.Sorted(maps.Keys(s.pending)) {
		if s.pending[id] != nil && s.pending[id].worker != noWorker {
			s.channel.send(request{Op: "cancel", Call: id})
		}
	}
	limit := closeLimit
	if s.simulation == nil {
		limit = wallCloseLimit
	}
	s.after(limit, s.finish)
	s.send(&call{request{Op: "close"}, noWorker, func(a answer) {
		if a.Result != ok {
			s.spoil(fmt.Errorf("its close failed: %s", a.Error))
		}
	}})
}

// finish gives the instance back.
func (s *session) finish() {
	if s.ended == nil {
		return
	}
	if len(s.pending) > 0 && !s.failed {
		s.spoil(fmt.Errorf("its %s never answered", s.pending[slices.Max(slices.Collect(maps.Keys(s.pending)))].Op))
	}
	s.runner.finish()
	s.entry.Release()
	s.ended <- s.spoiled
	s.ended = nil
}
