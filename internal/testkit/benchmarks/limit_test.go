package benchmarks

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/schedule"
)

// A transcript is all that one case did to its servers, and how much they answered.
type transcript struct {
	specs    []driver.Spec
	steps    []step
	conns    int
	end      time.Time
	answered int
}

// A step opens a connection if it has a node, sends on it if it has data, and otherwise closes it.
type step struct {
	at           time.Time
	server, conn int
	node         string
	data         []byte
}

// limitOf returns how long the warm servers take over a schedule's messages, which are given to them at their simulated times with no client,
// network, faults or checker. Their start and reset are left out. The schedule must have no fault of a server's.
func limitOf(b *testing.B, p engine.Protocol, s schedule.Schedule) time.Duration {
	t, recorded := new(transcript), p
	recorded.Servers = nil
	for _, d := range p.Servers {
		recorded.Servers = append(recorded.Servers, recordingDriver{d, t})
	}
	_, err := engine.Run(b.Context(), recorded, s, engine.Options{})
	require.NoError(b, err)

	var servers []driver.Server
	for i, d := range p.Servers {
		server, err := d.Prepare(b.Context(), t.specs[i])
		require.NoError(b, err)
		servers = append(servers, server)
	}
	r := new(replay)
	var steps atomic.Int64
	_, err = bubble.Run(bubble.Options{Seed: s.Seed, Steps: &steps, InServer: func(string) bool { return true }}, func() {
		time.Sleep(time.Until(driver.Epoch))
		l, done := loop.New(synctest.Wait, &steps), false
		r.source = l.Source(loop.Rank{}, nil)
		r.source.Go(func(a *loop.Actor) { r.run(a, t, servers); done = true })
		l.Run(func() bool { return done })
		time.Sleep(time.Minute)
	})
	require.NoError(b, errors.Join(err, r.err))
	require.InEpsilon(b, t.answered, r.answered, 0.1, "the servers did other work than in the case")
	return r.took
}

// A replay is the Env of servers that are given a transcript, and the end of each of their connections.
type replay struct {
	driver.Env // a lone server uses no more than is below
	source     *loop.Source
	began      time.Time
	answered   int
	took       time.Duration
	finished   bool
	err        error
}

func (r *replay) run(a *loop.Actor, t *transcript, servers []driver.Server) {
	r.began = time.Now()
	for _, server := range servers {
		a.Outside(func() { r.Fail(server.Begin(r)) })
	}
	conns := make([]driver.End, t.conns)
	for _, s := range t.steps {
		r.source.After(time.Until(s.at), func() {
			var err error
			switch {
			case s.node != "":
				conns[s.conn], err = servers[s.server].Accept(s.node, r)
			case s.data != nil:
				err = conns[s.conn].Send(s.data)
			default:
				err = conns[s.conn].Close()
			}
			r.Fail(err)
		})
	}
	began := process.RealTime()
	a.Sleep(time.Until(t.end))
	r.took, r.finished = process.RealTime()-began, true
	for _, server := range slices.Backward(servers) {
		a.Outside(func() { r.Fail(server.Finish()) })
	}
}

func (r *replay) After(d time.Duration, f func() error) {
	r.source.After(d, func() {
		if !r.finished {
			r.Fail(f())
		}
	})
}

func (r *replay) Now() time.Time                            { return time.Now() }
func (r *replay) Elapsed() time.Duration                    { return time.Since(r.began) }
func (r *replay) SessionEnded(string, int64, time.Duration) {}
func (r *replay) Fail(err error)                            { r.err = errors.Join(r.err, err) }
func (r *replay) Send(b []byte) error                       { r.answered += len(b); return nil }
func (r *replay) Close() error                              { return nil }
func (r *replay) SetKeepAlive(driver.KeepAlive)             {}

type recordingDriver struct {
	driver.Driver
	*transcript
}

func (d recordingDriver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	server, err := d.Driver.Prepare(ctx, spec)
	d.specs = append(d.specs, spec)
	return recordingServer{server, d.transcript, spec.Slot}, err
}

type recordingServer struct {
	driver.Server
	*transcript
	slot int
}

func (s recordingServer) Accept(node string, client driver.End) (driver.End, error) {
	s.steps = append(s.steps, step{at: time.Now(), server: s.slot, conn: s.conns, node: node})
	s.conns++
	end, err := s.Server.Accept(node, countingSocket{client.(driver.Socket), s.transcript})
	return recordingEnd{end, s.transcript, s.conns - 1}, err
}

func (s recordingServer) Finish() error {
	if s.end.IsZero() {
		s.end = time.Now()
	}
	return s.Server.Finish()
}

type recordingEnd struct {
	driver.End
	*transcript
	conn int
}

func (e recordingEnd) Send(b []byte) error {
	e.steps = append(e.steps, step{at: time.Now(), conn: e.conn, data: bytes.Clone(b)})
	return e.End.Send(b)
}

func (e recordingEnd) Close() error {
	e.steps = append(e.steps, step{at: time.Now(), conn: e.conn})
	return e.End.Close()
}

type countingSocket struct {
	driver.Socket
	*transcript
}

func (s countingSocket) Send(b []byte) error {
	s.answered += len(b)
	return s.Socket.Send(b)
}
