package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/text"
)

// A reply is an answer as a worker gets it.
type reply struct {
	answer
	// lost is nil unless the answer is a grant that can be lost. leaseEnd is its Until, on the true clock.
	lost     <-chan struct{}
	leaseEnd time.Time
}

var errStopped = errors.New("the node has stopped")

// call makes a request from a worker's goroutine, and waits for its answer. The adapter keeps to
// the timeout for itself, so only a cancellation is passed on.
func (s *session) call(ctx context.Context, worker int, r request) (reply, error) {
	deadline, limited := ctx.Deadline()
	if limited {
		r.Timeout = max(1, time.Until(deadline).Milliseconds())
	}
	replies := make(chan reply, 1)
	c := &call{r, worker, func(a answer) { replies <- s.replyOf(a) }}
	s.host.After(0, func() { s.host.Hand(worker, func() { s.send(c) }) })
	for done := ctx.Done(); ; done = nil {
		select {
		case got := <-replies:
			return got, nil
		case <-s.host.Stopped():
			return reply{}, errStopped
		case <-done:
			if errors.Is(ctx.Err(), context.Canceled) {
				s.host.After(0, func() { s.cancel(c) })
			}
		}
	}
}

func (s *session) replyOf(a answer) reply {
	r := reply{answer: a}
	if slices.Contains(a.Signals, "lost") {
		s.losses[a.ID] = make(chan struct{})
		r.lost = s.losses[a.ID]
	}
	if a.Until != 0 {
		r.leaseEnd = time.Now().Add(wallTime(a.Until).Sub(s.host.Now()))
	}
	return r
}

// do is call, with any result but ok as an error. refusal is the result that means "certainly not".
func (s *session) do(ctx context.Context, worker int, r request, refusal string) (reply, error) {
	const maxError = 500
	got, err := s.call(ctx, worker, r)
	switch {
	case err != nil || got.Result == ok:
		return got, err
	case got.Result == refusal && refusal == busy:
		return got, engine.No(errors.New("the lock is busy"))
	case got.Result == refusal:
		return got, engine.No(errors.New("the lock is not held"))
	}
	return got, errors.New(text.Shorten(cmp.Or(got.Error, got.Result), maxError))
}

func (s *session) openingOf(n *engine.Node) *opening {
	addrs := s.host.Addrs()
	return &opening{Addr: addrs[0], Addrs: addrs, Name: n.LockName(), TTL: n.TTL().Milliseconds(), Worker: n.Worker()}
}

// Setup implements engine.Child.
func (s *session) Setup(n *engine.Node) error {
	_, err := s.do(context.Background(), n.Worker(), request{Op: "setup", opening: s.openingOf(n)}, "")
	return err
}

// Open implements engine.Child.
func (s *session) Open(n *engine.Node) (*engine.Handle, error) {
	h := handle{s, s.handles.Add(1), n.Worker()}
	opened, err := s.do(context.Background(), h.worker, request{Op: "open", Handle: h.id, opening: s.openingOf(n)}, "")
	if err != nil {
		return nil, err
	}
	optional := func(op, refusal string) func(context.Context) (engine.Grant, error) {
		if !slices.Contains(opened.Calls, op) {
			return nil
		}
		return h.granting(op, refusal)
	}
	return &engine.Handle{
		Acquire: h.granting("acquire", busy), AcquireShared: optional("acquire-shared", busy),
		Reenter: optional("reenter", notHeld), Renew: optional("renew", notHeld), Release: h.release,
	}, nil
}

// A handle is one that the process has opened.
type handle struct {
	session *session
	id      int64
	worker  int
}

func (h handle) granting(op, refusal string) func(context.Context) (engine.Grant, error) {
	return func(ctx context.Context) (engine.Grant, error) {
		got, err := h.session.do(ctx, h.worker, request{Op: op, Handle: h.id}, refusal)
		grant := engine.Grant{Token: int64(got.Token), Session: int64(got.Session), Until: got.leaseEnd, Lost: got.lost}
		if slices.Contains(got.Signals, "valid") {
			grant.Valid = func() bool { return h.valid(got.ID) }
		}
		return grant, err
	}
}

func (h handle) release(ctx context.Context) error {
	_, err := h.session.do(ctx, h.worker, request{Op: "release", Handle: h.id}, notHeld)
	return err
}

func (h handle) valid(grant int64) bool {
	got, err := h.session.call(context.Background(), h.worker, request{Op: "valid", Handle: h.id, Grant: grant})
	if err == nil && got.Result != ok && got.Result != notHeld {
		h.session.host.After(0, func() {
			h.session.fail(fmt.Errorf("its valid gave neither ok nor not-held: %s", cmp.Or(got.Error, got.Result)))
		})
	}
	return got.Result == ok
}

// Stack implements engine.Child. On the wall clock the answer would come too late.
func (s *session) Stack(worker int) (frames []tracer.Frame) {
	var waiting int64
	for id, c := range s.pending {
		if c.worker == worker {
			waiting = id
		}
	}
	if waiting == 0 || s.simulation == nil || s.stopped() {
		return nil
	}
	asked := &call{request{Op: "stack", Call: waiting}, noWorker, func(a answer) { frames = a.Frames }}
	s.send(asked)
	const maxFrames = 30
	frames = frames[:min(len(frames), maxFrames)]
	for i := range frames {
		frames[i].Place = shortPlace(frames[i].Place, s.workdir)
	}
	return frames
}

// shortPlace gives a file from the adapter's folder if it is there, and otherwise with its own folder alone. Either is the same on every machine.
func shortPlace(place, workdir string) string {
	if !filepath.IsAbs(place) {
		return place
	}
	for _, installed := range []string{"/site-packages/", "/dist-packages/", "/node_modules/"} {
		i := strings.LastIndex(place, installed)
		if i >= 0 {
			return place[i+len(installed):]
		}
	}
	relative, err := filepath.Rel(workdir, place)
	if err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Join(filepath.Base(filepath.Dir(place)), filepath.Base(place))
}
