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

// A Seat is one worker's view of its node, for one lock name. It is sim.Node,
// which documents its methods.
type Seat struct {
	node   *node
	worker int
	lock   string
	random *rand.Rand
}

func (n *node) seat(worker int, lock string) *Seat {
	hash := fnv.New64a()
	fmt.Fprint(hash, n.host.ID, " ", worker, " ", lock)
	source := &lockedSource{source: rand.NewPCG(n.world.schedule.Seed, hash.Sum64())}
	return &Seat{node: n, worker: worker, lock: lock, random: rand.New(source)}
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
func (s *Seat) Addr(i int) string {
	if count := len(s.node.world.protocol.Servers); i < 0 || i >= count {
		panic(fmt.Sprintf("Node.Addr(%d): the protocol has %d servers", i, count))
	}
	return s.node.addrs[i].String()
}

// AddrOf is the address of the protocol's first server whose driver has the name.
func (s *Seat) AddrOf(name string) string {
	for i, product := range s.node.world.protocol.Servers {
		if product.Name() == name {
			return s.Addr(i)
		}
	}
	panic(fmt.Sprintf("Protocol.Servers has no %s server", name))
}

// Dial is sim.Node.Dial.
func (s *Seat) Dial(ctx context.Context, addr string) (net.Conn, error) {
	for i := range s.node.world.protocol.Servers {
		if s.Addr(i) == addr {
			locks := s.node.world.schedule.Locks
			return s.node.dial(ctx, int32(s.worker*len(locks)+slices.Index(locks, s.lock)), i)
		}
	}
	return nil, fmt.Errorf("%s dialled %q, which is not an address from its own Node.Addr", s.node.name, addr)
}

// Name is sim.Node.Name.
func (s *Seat) Name() string { return s.node.name }

// Worker is sim.Node.Worker.
func (s *Seat) Worker() int { return s.worker }

// LockName is sim.Node.LockName.
func (s *Seat) LockName() string { return s.lock }

// TTL is sim.Node.TTL.
func (s *Seat) TTL() time.Duration { return s.node.world.schedule.TTL }

// Context is sim.Node.Context.
func (s *Seat) Context() context.Context { return s.node.ctx }

// Rand is sim.Node.Rand.
func (s *Seat) Rand() *rand.Rand { return s.random }

// Cleanup is sim.Node.Cleanup.
func (s *Seat) Cleanup(f func() error) { s.node.addCleanup(f) }

// Now is sim.Node.Now.
func (s *Seat) Now() time.Time {
	s.node.world.clockRead.Store(true)
	return s.node.now()
}

// Logger is sim.Node.Logger.
func (s *Seat) Logger() *slog.Logger {
	if !s.node.world.opts.Trace {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(logWriter{s.node}, &slog.HandlerOptions{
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

type logWriter struct{ node *node }

func (l logWriter) Write(line []byte) (int, error) {
	w := l.node.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.log) < maxLogLines && l.node.workers() > 0 {
		w.log = append(w.log, fmt.Sprintf("%.3fs %s %s", w.record.now().Seconds(), l.node.name, strings.TrimSpace(string(line))))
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
func PerNode[T any](s *Seat, key string, create func() (T, error)) (T, error) {
	stored, _ := s.node.shared.LoadOrStore(key, &slot[T]{turn: make(chan struct{}, 1)})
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
