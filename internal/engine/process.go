package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// A process is one simulated client process, which schedules and histories call
// a node. Its workers share its links and its clock, and pause and crash together.
type process struct {
	world  *world
	name   string
	ttl    time.Duration
	host   network.Host
	links  []link // to each of world.servers, or to each of its members
	ctx    context.Context
	cancel context.CancelFunc

	// runtime is nil on Go's stock runtime, where the process's goroutines cannot be told from others.
	runtime *goruntime.Node
	child   Child // nil unless the protocol is a Program's
	machine machine
	traps   traps

	crashed  bool
	pauses   int           // how many times it has been paused
	trapped  int           // how many of those pauses began at a point in its own code
	pausedAt time.Duration // when its last pause began
	traffic  traffic
	calls    []*call  // its lock calls that are pending
	perNode  sync.Map // of *sharedValue, by key

	mu         sync.Mutex // guards the rest
	offset     time.Duration
	drift      float64
	driftStart time.Time
	cleanups   []func() error
}

func (w *world) addProcess(name string) *process {
	p := &process{world: w, name: name, host: network.Host{ID: int32(len(w.processes)), Name: name}}
	p.ttl = w.schedule.TTL
	if len(w.processes) < len(w.schedule.TTLs) {
		p.ttl = w.schedule.TTLs[len(w.processes)]
	}
	p.machine.process, p.traps.process = p, p
	p.runtime = goruntime.NewNode(int(p.host.ID), &p.machine)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for i := range w.servers {
		p.addLinks(i)
	}
	if w.opts.Wall {
		w.fail(p.listen())
	}
	if w.children != nil {
		p.beginChild(w.children[p.host.ID])
	}
	w.processes = append(w.processes, p)
	return p
}

// workerCount is how many clients of the history run on p.
func (p *process) workerCount() int {
	switch {
	case p.name == schedule.SetupName:
		return 0
	case int(p.host.ID) >= p.world.schedule.Clients: // a probe
		return 1
	}
	return p.world.schedule.Workers
}

// identity returns an op that names one of p's workers.
func (p *process) identity(worker int) history.Op {
	if p.workerCount() == 1 {
		return history.Op{Client: p.name}
	}
	return history.Op{Client: fmt.Sprintf("%s.%d", p.name, worker+1), Node: p.name}
}

// hasSentRequests reports whether p has sent anything to the protocol's servers.
func (p *process) hasSentRequests() bool {
	return slices.ContainsFunc(p.links[:len(p.links)-1], func(l link) bool { return l.Requests > 0 })
}

// now is p's wall clock, with any skew.
func (p *process) now() time.Time {
	if p.runtime != nil {
		return p.runtime.Now().Round(0)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Round(0).Add(p.offset + p.drifted())
}

func (p *process) drifted() time.Duration {
	return time.Duration(p.drift * float64(time.Since(p.driftStart)))
}

func (p *process) skew(step time.Duration, drift float64) {
	defer p.changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.offset += p.drifted() + step
	p.drift, p.driftStart = max(p.drift+drift, -1), time.Now()
	p.runtime.SetClock(p.offset, p.drift)
}

// pause stops p until the given time. Its goroutines go on after the events that its gate has held,
// so that its timers, its replies and its workers' next calls all race, as they do in a real process.
func (p *process) pause(until time.Duration) {
	p.pauses++
	if !p.paused() {
		p.pausedAt = p.world.loop.Now()
	}
	p.host.Gate.Shut(until)
	for _, link := range p.links {
		link.Resume(until)
	}
	p.runtime.SetPaused(true)
	p.changed()
	p.world.faults.source.At(until, func() {
		if !p.paused() {
			p.runtime.SetPaused(false)
			p.changed()
		}
	})
}

// paused reports whether p is paused or has crashed.
func (p *process) paused() bool { return p.host.Gate.Until() > p.world.loop.Now() }

// crash stops p for good. Where its goroutines cannot be stopped, its workers
// still never get another turn, and nothing more that it sends is heard.
func (p *process) crash(kernelSurvives bool) {
	for _, wk := range p.world.workers {
		if wk.process == p {
			wk.stopBelievingAll("it crashed")
		}
	}
	p.crashed = true
	p.runtime.SetPaused(true)
	p.host.Gate.Shut(loop.Forever)
	for _, link := range p.links {
		link.Abandon(kernelSurvives)
	}
	p.changed()
	p.cancelContexts()
}

// disconnect cuts p off at the end of the case. Even if it has crashed, its goroutines then
// run again, so that they can leave their libraries' package variables in order.
func (p *process) disconnect() {
	p.host.Gate.Shut(loop.Forever)
	for _, link := range p.links {
		link.Close()
	}
	p.cancelContexts()
	p.runtime.SetPaused(false)
}

func (p *process) cancelContexts() {
	p.cancel()
	for _, c := range p.calls {
		c.ctx.end(context.Canceled)
	}
}

func (p *process) addCleanup(f func() error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, f)
}

// cleanUp runs the clean-ups, and leaves behind any that blocks.
func (p *process) cleanUp() {
	timeout := setupTimeout
	if p.world.opts.Wall {
		timeout = time.Second
	}
	for f := p.popCleanup(); f != nil; f = p.popCleanup() {
		done := make(chan struct{})
		go func() {
			defer close(done)
			_ = p.callUser("a clean-up", f)
		}()
		select {
		case <-done:
		case <-time.After(timeout):
		}
	}
}

func (p *process) popCleanup() func() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.cleanups) - 1
	if last < 0 {
		return nil
	}
	f := p.cleanups[last]
	p.cleanups = p.cleanups[:last]
	return f
}
