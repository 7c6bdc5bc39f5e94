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
)

// A Node is one worker's view of its node, for one lock name. It is sim.Node,
// which documents its methods.
type Node struct {
	process *process
	worker  int
	lock    string
	random  *rand.Rand
}

func (n *process) node(worker int, lock string) *Node {
	hash := fnv.New64a()
	fmt.Fprint(hash, n.host.ID, " ", worker, " ", lock)
	source := &lockedSource{source: rand.NewPCG(n.world.schedule.Seed, hash.Sum64())}
	return &Node{process: n, worker: worker, lock: lock, random: rand.New(source)}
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
func (s *Node) Addr(i int) string {
	if count := len(s.process.world.protocol.Servers); i < 0 || i >= count {
		panic(fmt.Sprintf("Node.Addr(%d): the protocol has %d servers", i, count))
	}
	return s.process.addrs[i].String()
}

// AddrOf is the address of the protocol's first server whose driver has the name.
func (s *Node) AddrOf(name string) string {
	for i, product := range s.process.world.protocol.Servers {
		if product.Name() == name {
			return s.Addr(i)
		}
	}
	panic(fmt.Sprintf("Protocol.Servers has no %s server", name))
}

// Dial is sim.Node.Dial.
func (s *Node) Dial(ctx context.Context, addr string) (net.Conn, error) {
	for i := range s.process.world.protocol.Servers {
		if s.Addr(i) == addr {
			locks := s.process.world.schedule.Locks
			return s.process.dial(ctx, int32(s.worker*len(locks)+slices.Index(locks, s.lock)), i)
		}
	}
	return nil, fmt.Errorf("%s dialled %q, which is not an address from its own Node.Addr", s.process.name, addr)
}

// Name is sim.Node.Name.
func (s *Node) Name() string { return s.process.name }

// Worker is sim.Node.Worker.
func (s *Node) Worker() int { return s.worker }

// LockName is sim.Node.LockName.
func (s *Node) LockName() string { return s.lock }

// TTL is sim.Node.TTL.
func (s *Node) TTL() time.Duration { return s.process.world.schedule.TTL }

// Context is sim.Node.Context.
func (s *Node) Context() context.Context { return s.process.ctx }

// Rand is sim.Node.Rand.
func (s *Node) Rand() *rand.Rand { return s.random }

// Cleanup is sim.Node.Cleanup.
func (s *Node) Cleanup(f func() error) { s.process.addCleanup(f) }

// Now is sim.Node.Now.
func (s *Node) Now() time.Time {
	s.process.world.clockRead.Store(true)
	return s.process.now()
}

// Logger is sim.Node.Logger.
func (s *Node) Logger() *slog.Logger {
	if !s.process.world.opts.Trace {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(logWriter{s.process}, &slog.HandlerOptions{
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

type logWriter struct{ process *process }

func (l logWriter) Write(line []byte) (int, error) {
	w := l.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.log) < maxLogLines && l.process.workers() > 0 {
		w.log = append(w.log, fmt.Sprintf("%.3fs %s %s", w.record.now().Seconds(), l.process.name, strings.TrimSpace(string(line))))
	}
	return len(line), nil
}

// A slot is one value that a node's workers share.
type slot[T any] struct {
	turn  chan struct{} // a mutex that lets simulated time pass
	made  bool
	value T
}

// PerNode is sim.PerNode. Its key must differ between types.
func PerNode[T any](s *Node, key string, create func() (T, error)) (T, error) {
	stored, _ := s.process.shared.LoadOrStore(key, &slot[T]{turn: make(chan struct{}, 1)})
	shared := stored.(*slot[T])
	shared.turn <- struct{}{}
	defer func() { <-shared.turn }()
	var err error
	if !shared.made {
		shared.value, err = create()
		shared.made = err == nil
	}
	return shared.value, err
}
