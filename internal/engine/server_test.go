package engine_test

import (
	"context"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim"
)

// A spyDriver is a real driver, whose servers call spy as each of their methods begins.
type spyDriver struct {
	driver.Driver
	spy func(method string)
}

func (d spyDriver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	server, err := d.Driver.Prepare(ctx, spec)
	return spyServer{server, d.spy}, err
}

type spyServer struct {
	driver.Server
	spy func(method string)
}

func (s spyServer) Begin(env driver.Env) error {
	s.spy("Begin")
	env.After(time.Second, func() error {
		s.spy("a timer")
		return nil
	})
	return s.Server.Begin(env)
}

func (s spyServer) Accept(node string, client driver.End) (driver.End, error) {
	s.spy("Accept")
	return s.Server.Accept(node, client)
}

func (s spyServer) Jumped() error {
	s.spy("Jumped")
	return s.Server.(driver.Jumper).Jumped()
}

func (s spyServer) Finish() error {
	s.spy("Finish")
	return s.Server.Finish()
}

func withSpy(p sim.Protocol, spy func(method string)) sim.Protocol {
	p.Servers = []sim.Server{sim.Server(driver.Seal(spyDriver{driver.Handle(p.Servers[0]).Driver(), spy}))}
	return p
}

func TestTheWatchdogTellsAServersStackFromALocks(t *testing.T) {
	var mu sync.Mutex
	inServer := map[string]bool{}
	spy := func(method string) {
		mu.Lock()
		defer mu.Unlock()
		inServer[method] = engine.InServer(string(debug.Stack()))
	}
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		spy("Acquire")
		return inner.Acquire(ctx)
	})
	_, err := sim.Run(t.Context(), withSpy(p, spy), sim.Schedule{Faults: []sim.Fault{{Kind: sim.Jump}}})
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{
		"Begin": true, "a timer": true, "Accept": true, "Jumped": true, "Finish": true, "Acquire": false,
	}, inServer)
}

func TestTheWatchdogKnowsThePackageThatWaitsForChildProcesses(t *testing.T) {
	frame := runtime.FuncForPC(reflect.ValueOf(process.StopAll).Pointer()).Name()
	assert.True(t, engine.InServer(frame), frame)
	assert.False(t, engine.InServer("example.com/lock/engine.(*server).wait"), "a user's names may be like ours")
}

func TestAServerThatPanicsOnTheLoopGivesNoVerdict(t *testing.T) {
	p := withSpy(rowLock(t), func(method string) {
		if method == "Accept" {
			panic("boom")
		}
	})
	_, err := sim.Run(t.Context(), p, sim.Schedule{})
	require.ErrorContains(t, err, "the simulation panicked: boom")
	_, err = sim.Run(t.Context(), rowLock(t), sim.Schedule{})
	require.NoError(t, err, "the next case must be unharmed")
}
