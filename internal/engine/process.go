package engine

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// A process is one client process.
type process struct {
	world  *world
	name   string
	host   network.Host
	links  []*network.Link // one for each of world.servers
	addrs  []*net.TCPAddr  // likewise
	ctx    context.Context
	cancel context.CancelFunc

	crashed bool
	calls   []*call // its lock calls that are out
	shared  sync.Map

	mu       sync.Mutex // guards the rest
	offset   time.Duration
	drift    float64
	drifting time.Time // since when
	cleanups []func() error
}

func (w *world) addProcess(name string) *process {
	n := &process{world: w, name: name, host: network.Host{ID: int32(len(w.processes)), Name: name}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	for i, s := range w.servers {
		link := w.net.Link(&n.host, &s.host)
		link.OnRequest = func(c *network.Conn) { w.faults.request(n, i, c) }
		n.links = append(n.links, link)
		n.addrs = append(n.addrs, nextAddress())
	}
	if w.opts.Wall {
		w.fail(n.listen())
	}
	w.processes = append(w.processes, n)
	return n
}

var addresses atomic.Uint32

// nextAddress returns a loopback address that no recent case has used. It needs
// no look-up, and a client that dials it for real stays on this machine.
func nextAddress() *net.TCPAddr {
	i := addresses.Add(1)
	// Each part has three digits, so that messages that hold it are of one length.
	part := func(n uint32) byte { return byte(100 + n%150) }
	return &net.TCPAddr{IP: net.IPv4(127, part(i/150/150), part(i/150), part(i)), Port: 1}
}

func (n *process) dial(ctx context.Context, caller int32, server int) (net.Conn, error) {
	s := n.world.servers[server]
	accept := func(back driver.End) (driver.End, error) { return s.accept(n.name, back) }
	return n.links[server].Dial(ctx, caller, n.addrs[server], accept)
}

// workers is how many clients of the history run on n.
func (n *process) workers() int {
	switch n.name {
	case schedule.SetupName:
		return 0
	case schedule.ProbeName:
		return 1
	}
	return n.world.schedule.Workers
}

// identity returns an op that names one of n's workers.
func (n *process) identity(worker int) history.Op {
	if n.workers() == 1 {
		return history.Op{Client: n.name}
	}
	return history.Op{Client: fmt.Sprintf("%s.%d", n.name, worker+1), Node: n.name}
}

// talked reports whether n has sent anything to the protocol's servers.
func (n *process) talked() bool {
	return slices.ContainsFunc(n.links[:len(n.links)-1], func(l *network.Link) bool { return l.Requests > 0 })
}

func (n *process) now() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Now().Round(0).Add(n.offset + n.drifted())
}

func (n *process) drifted() time.Duration {
	return time.Duration(n.drift * float64(time.Since(n.drifting)))
}

func (n *process) skew(step time.Duration, drift float64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.offset += n.drifted() + step
	n.drift, n.drifting = max(n.drift+drift, -1), time.Now()
}

func (n *process) pause(until time.Duration) {
	n.host.Gate.Shut(until)
	for _, link := range n.links {
		link.Resume(until)
	}
}

// crash stops n for good. Its goroutines cannot be stopped, but its workers
// never get another turn and nothing more that it sends is heard.
func (n *process) crash(closing bool) {
	n.crashed = true
	n.host.Gate.Shut(loop.Forever)
	for _, link := range n.links {
		link.Abandon(closing)
	}
	n.halt()
}

// unplug cuts n off at the end of the case.
func (n *process) unplug() {
	n.host.Gate.Shut(loop.Forever)
	for _, link := range n.links {
		link.Close()
	}
	n.halt()
}

func (n *process) halt() {
	n.cancel()
	for _, c := range n.calls {
		c.ctx.end(context.Canceled)
	}
}

func (n *process) addCleanup(f func() error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cleanups = append(n.cleanups, f)
}

// cleanUp runs the clean-ups, and leaves behind any that blocks.
func (n *process) cleanUp() {
	patience := patienceWithSetUp
	if n.world.opts.Wall {
		patience = time.Second
	}
	for f := n.nextCleanup(); f != nil; f = n.nextCleanup() {
		done := make(chan struct{})
		go func() {
			defer close(done)
			_ = n.world.guard("a clean-up", f)
		}()
		select {
		case <-done:
		case <-time.After(patience):
		}
	}
}

func (n *process) nextCleanup() func() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	last := len(n.cleanups) - 1
	if last < 0 {
		return nil
	}
	f := n.cleanups[last]
	n.cleanups = n.cleanups[:last]
	return f
}
