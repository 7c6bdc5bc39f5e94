package engine

import (
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/tracer"
)

// A Node is one worker's view of its process, for one lock name. It is sim.Node,
// which documents its methods.
type Node struct {
	process *process
	worker  int
	lock    string
	random  *rand.Rand
}

func (p *process) newNode(worker int, lock string) *Node {
	hash := fnv.New64a()
	fmt.Fprint(hash, p.host.ID, " ", worker, " ", lock)
	source := &lockedSource{source: rand.NewPCG(p.world.schedule.Seed, hash.Sum64())}
	return &Node{process: p, worker: worker, lock: lock, random: rand.New(source)}
}

type lockedSource struct {
	mu     sync.Mutex
	source rand.Source
}

func (s *lockedSource) Uint64() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.source.Uint64()
}

// Addr is sim.Node.Addr.
func (n *Node) Addr(i int) string { return n.Addrs(i)[0] }

// Addrs is sim.Node.Addrs.
func (n *Node) Addrs(i int) []string {
	count := len(n.process.world.protocol.Servers)
	if i < 0 || i >= count {
		panic(fmt.Sprintf("Node.Addr(%d): the protocol has %d servers", i, count))
	}
	return n.process.addrsOf(i)
}

// Servers returns the protocol's, as they are deployed in the case.
func (n *Node) Servers() []driver.Driver { return n.process.world.protocol.Servers }

// AddrOf is the address of the protocol's first server whose driver has the name.
func (n *Node) AddrOf(name string) string {
	for i, server := range n.Servers() {
		if server.Name() == name {
			return n.Addr(i)
		}
	}
	panic(fmt.Sprintf("Protocol.Servers has no %s server", name))
}

// Dial is sim.Node.Dial.
func (n *Node) Dial(ctx context.Context, addr string) (net.Conn, error) {
	locks := n.process.world.schedule.Locks
	caller := n.worker*len(locks) + slices.Index(locks, n.lock)
	return n.process.dialAddress(ctx, int32(caller), addr)
}

// Name is sim.Node.Name.
func (n *Node) Name() string { return n.process.name }

// Worker is sim.Node.Worker.
func (n *Node) Worker() int { return n.worker }

// LockName is sim.Node.LockName.
func (n *Node) LockName() string { return n.lock }

// TTL is sim.Node.TTL.
func (n *Node) TTL() time.Duration { return n.process.ttl }

// Context is sim.Node.Context.
func (n *Node) Context() context.Context { return n.process.ctx }

// Rand is sim.Node.Rand.
func (n *Node) Rand() *rand.Rand { return n.random }

// Cleanup is sim.Node.Cleanup.
func (n *Node) Cleanup(f func() error) { n.process.addCleanup(f) }

// Now is sim.Node.Now.
func (n *Node) Now() time.Time {
	n.process.world.clockRead.Store(true)
	defer goruntime.Point()
	return n.process.now()
}

// Logger is sim.Node.Logger.
func (n *Node) Logger() *slog.Logger {
	// A traced run must pass the same points as any other, so the patched runtime always has a handler at work.
	if !n.process.world.opts.Trace && n.process.runtime == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(logWriter{n.process}, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey && len(groups) == 0 {
				return slog.Attr{}
			}
			return a
		},
	}))
}

const maxLogLines = 1000

// A logWriter adds each line to the case's log. Setup's lines are dropped, as they come before the history.
type logWriter struct{ process *process }

func (l logWriter) Write(line []byte) (int, error) {
	l.process.log(strings.TrimSpace(string(line)))
	return len(line), nil
}

func (p *process) log(text string) {
	goruntime.Shield()
	defer goruntime.Unshield()
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opts.Trace && len(w.log) < maxLogLines && p.workerCount() > 0 {
		w.log = append(w.log, fmt.Sprintf("%.3fs %s %s", w.record.now().Seconds(), p.name, tracer.Address.ReplaceAllString(text, "server")))
	}
}

// A sharedValue is one value that a node's workers share.
type sharedValue[T any] struct {
	turn  chan struct{} // a mutex that lets simulated time pass
	made  bool
	value T
}

// PerNode is sim.PerNode. Its key must differ between types.
func PerNode[T any](n *Node, key string, create func() (T, error)) (T, error) {
	stored, _ := n.process.perNode.LoadOrStore(key, &sharedValue[T]{turn: make(chan struct{}, 1)})
	shared := stored.(*sharedValue[T])
	shared.turn <- struct{}{}
	defer func() { <-shared.turn }()
	var err error
	if !shared.made {
		shared.value, err = create()
		shared.made = err == nil
	}
	return shared.value, err
}
