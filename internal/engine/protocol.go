// Package engine runs one schedule against one protocol and returns what
// happened. It uses only the time package and net.Conn, so the same code runs
// on simulated time and on the wall clock.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/schedule/workload"
)

// A Protocol is sim.Protocol with its defaults filled in, in types that do not
// need package sim.
type Protocol struct {
	Name            string
	Servers         []driver.Driver
	Setup           func(*Node) error
	Open            func(*Node) (*Handle, error)
	Resource        func(*Node) (*Resource, error)
	TTL             time.Duration
	FineTTL         bool
	Sessions        bool
	Renewed         bool
	ReliableRelease bool
	ReleaseOnce     bool
	Workers         int
	ShareHandle     bool
	Fence           Fence
	// Permits is above one for a semaphore.
	Permits int
	// AcquireAll is set if each round is a transfer, which needs two locks.
	AcquireAll func(context.Context, *Node, []NamedHandle) error
	// Program is set if each node is a child process. Setup and Open then call the node's Child.
	Program Program
	// Invalid is why the protocol cannot run, if that is known before any case.
	Invalid error
	// Unpatched is why the protocol's cases run on Go's stock runtime, unless a schedule says
	// otherwise. It is nil if they run on the patched one.
	Unpatched error
}

// ErrNeedsNoPatch is the Unpatched of a lock that was written for the stock runtime, so that simrun need not be rebuilt for it.
var ErrNeedsNoPatch = errors.New("the lock does not need it")

// Patches reports whether a schedule is to run on the patched runtime.
func (p Protocol) Patches(s schedule.Schedule, wall bool) bool {
	if p.Program != nil {
		return false
	}
	asked := s.Runtime == schedule.Patched || slices.ContainsFunc(s.Faults, schedule.NeedsPatch)
	byDefault := s.Runtime == "" && p.Unpatched == nil
	return !wall && (asked || byDefault)
}

// A Handle is a sim.Lock. The calls that it lacks are nil.
type Handle struct {
	Acquire, AcquireShared, Reenter, Renew func(context.Context) (Grant, error)
	Release                                func(context.Context) error
}

// A NamedHandle is a sim.NamedLock. It has only Acquire and Release.
type NamedHandle struct {
	Name string
	Handle
}

// A Grant is a sim.Grant.
type Grant struct {
	Token   int64
	Until   time.Time
	Lost    <-chan struct{}
	Valid   func() bool
	Session int64
}

// A Resource is a sim.Resource.
type Resource struct {
	Read  func(ctx context.Context, token int64) (int64, error)
	Write func(ctx context.Context, token, seen, value int64) error
}

// No marks an error from a Handle or a Resource as a certain no.
func No(err error) error { return refusal{err} }

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Fatal marks an error from a Handle as one that ends the case with no verdict.
func Fatal(err error) error { return fatal{err} }

type fatal struct{ error }

// A Fence is a sim.Fence.
type Fence int

// The fences. Package sim documents them.
const (
	Unfenced Fence = iota
	FenceTokens
	FenceWrites
	FenceVersions
)

// Validate reports a mistake in p's declaration.
func (p Protocol) Validate() error {
	switch {
	case p.Invalid != nil:
		return p.Invalid
	case p.Open == nil:
		return errors.New("the protocol has no Open")
	case len(p.Servers) == 0:
		return errors.New("the protocol has no Servers")
	case p.TTL < 0 || p.Workers < 0:
		return errors.New("the protocol's TTL or Workers is negative")
	case p.Fence < Unfenced || p.Fence > FenceVersions:
		return fmt.Errorf("the protocol's Fence, %d, is not one of the constants", p.Fence)
	case p.Permits < 0 || p.Permits > schedule.MaxPermits:
		return fmt.Errorf("the protocol's Permits, %d, must be from 1 to %d: a case needs more clients than permits, so test with a few", p.Permits, schedule.MaxPermits)
	case p.isSemaphore() && p.guardsData():
		return errors.New("a semaphore's holders only read, so a protocol with Permits can have no Fence, Resource or AcquireAll")
	}
	for i, server := range p.Servers {
		if server == nil {
			return fmt.Errorf("the protocol's Servers[%d] is empty: take it from a package under sim/servers", i)
		}
	}
	return nil
}

func (p Protocol) isSemaphore() bool { return p.Permits > 1 }

// guardsData reports whether p declares anything that is about writes.
func (p Protocol) guardsData() bool {
	return p.Fence != Unfenced || p.Resource != nil || p.AcquireAll != nil
}

// ServerNames returns the name that each of p's servers has in a history and a trace.
func (p Protocol) ServerNames() (names []string) {
	if len(p.Servers) == 1 {
		return []string{p.Servers[0].Name()}
	}
	for i, server := range p.Servers {
		names = append(names, fmt.Sprintf("%s %d", server.Name(), i))
	}
	return names
}

// Applies reports whether a kind of fault can affect one of p's servers.
func (p Protocol) Applies(kind schedule.Kind, server int, wall bool) bool {
	traits := p.Servers[server].Traits()
	switch kind {
	case schedule.Jump:
		return traits.Jump && !wall
	case schedule.Reject:
		return len(traits.Rejections) > 0 && !wall
	case schedule.Compact:
		return traits.Compact && !wall
	case schedule.Evict:
		return traits.Evict && !wall
	case schedule.Restart:
		return traits.Restart
	case schedule.Failover:
		return traits.Failover
	default:
		return true
	}
}

// ShortestLease is how long one of p's servers may keep a lease, however short its TTL.
func (p Protocol) ShortestLease() (shortest time.Duration) {
	for _, server := range p.Servers {
		shortest = max(shortest, server.Traits().ShortestLease)
	}
	return shortest
}

// Fit resolves s for p: it takes p's pinned TTL and its deployment, and must ask for nothing that p lacks.
func (p Protocol) Fit(s schedule.Schedule) (schedule.Schedule, error) {
	if p.TTL != 0 {
		s.Clients = cmp.Or(s.Clients, len(s.TTLs))
		s.TTL, s.TTLs = p.TTL, nil
	}
	s, err := schedule.Resolve(p.Stamp(s))
	if err != nil {
		return s, err
	}
	if err := p.fitKind(&s); err != nil {
		return s, err
	}
	if s.Workers > p.Workers {
		return s, &schedule.Error{Field: "workers", Err: fmt.Errorf("%s takes at most %d on a node", p.Name, p.Workers)}
	}
	for i, f := range s.Faults {
		n := len(f.Servers) // Resolve has sorted them
		if n > 0 && f.Servers[n-1] >= len(p.Servers) {
			err := fmt.Errorf("there is no server %d: %s has %d, counted from 0", f.Servers[n-1], p.Name, len(p.Servers))
			return s, &schedule.Error{Fault: i + 1, Field: "servers", Err: err}
		}
	}
	err = p.fitDeployment(&s)
	return s, err
}

// fitKind gives the resolved schedule of a transfer its accounts, and keeps the names of a semaphore's probes free.
func (p Protocol) fitKind(s *schedule.Schedule) error {
	for _, name := range schedule.ProbeNames(p.Permits) {
		if slices.Contains(s.Names, name) {
			return &schedule.Error{Field: "names", Err: fmt.Errorf("%q is already taken", name)}
		}
	}
	if p.AcquireAll == nil {
		return nil
	}
	if slices.Equal(s.Locks, workload.Locks(s.Workload)[:1]) {
		s.Locks = workload.Accounts()[:2]
	}
	s.Workload = workload.Transfer
	if len(s.Locks) < 2 {
		return &schedule.Error{Field: "locks", Err: fmt.Errorf("%s takes two locks at once, so it needs two names or more", p.Name)}
	}
	return nil
}
