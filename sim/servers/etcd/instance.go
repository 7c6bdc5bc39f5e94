package etcd

import (
	"errors"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"google.golang.org/grpc"
)

// streamWorkers is how many goroutines gRPC keeps for handlers, which saves
// growing a new stack for most calls.
const streamWorkers = 16

// An instance is one member from its start to its death.
type instance struct {
	etcd      *embed.Etcd
	internals *internals
	rpc       *grpc.Server
	local     *clientv3.Client // on which its services for locks and elections run
	clients   *listener
	arrivals  arrivals
	peers     *peers // nil without a cluster
	tasks     sync.WaitGroup
	snapshot  snapshot // its keys, if the case inspects them
}

// startEtcd is embed.StartEtcd on a goroutine that fatalHook may end.
func startEtcd(c *embed.Config) (*embed.Etcd, error) {
	var (
		e       *embed.Etcd
		err     = errors.New("it died")
		started sync.WaitGroup
	)
	started.Go(func() { e, err = embed.StartEtcd(c) })
	started.Wait()
	return e, err
}

// boot starts a member on whatever data it has. It does not wait for a leader.
func (s *server) boot(index int) (*instance, error) {
	e, err := startEtcd(s.config(index))
	if err != nil {
		return nil, fmt.Errorf("starting etcd: %w", err)
	}
	p := &instance{etcd: e, clients: newListener(address(memberName(index)))}
	if err := p.open(s.size, s.formLimit()); err != nil {
		p.kill()
		return nil, err
	}
	if !s.spec.Wall {
		p.revokeInOrder()
	}
	if s.size > 1 {
		p.peers = s.joinPeers(index, p)
	}
	p.serve(s)
	return p, nil
}

// open waits until the member has applied the first entries of its log, which
// list the members. From then on it leaves alone the parts that we replace.
func (p *instance) open(members int, formLimit time.Duration) (err error) {
	limit := time.NewTimer(formLimit)
	defer limit.Stop()
	select {
	case <-p.etcd.Server.ApplyWait(uint64(members)):
		p.internals, err = reachInto(p.etcd.Server)
		return err
	case <-limit.C:
		return fmt.Errorf("etcd did not read its log within %s", formLimit)
	}
}

func (p *instance) serve(s *server) {
	var interceptors []grpc.UnaryServerInterceptor
	if !s.spec.Wall {
		interceptors = append(interceptors, p.arrivals.intercept)
	}
	if s.sessions != nil {
		s.sessions.watch(p)
		interceptors = append(interceptors, s.sessions.noteGrants)
	}
	if s.inspection != nil {
		interceptors = append(interceptors, s.inspection.owners.noteGrants)
	}
	options := append(pingOptions(p.etcd.Config()),
		grpc.ChainUnaryInterceptor(interceptors...),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.ReadBufferSize(bufferSize), grpc.WriteBufferSize(bufferSize),
		grpc.WaitForHandlers(true)) // none may outlive the store
	p.rpc = v3rpc.Server(p.etcd.Server, nil, nil, options...)
	p.addServices(s.env, interceptors)
	p.tasks.Go(func() { _ = p.rpc.Serve(p.clients) })
}

// ready reports whether the member has joined a cluster that has a leader.
// Until then a stock etcd serves no client. A nil instance is a dead member.
func (p *instance) ready() bool { return p != nil && isClosed(p.etcd.Server.ReadyNotify()) }

func (p *instance) leads() bool {
	return p != nil && p.etcd.Server.Leader() == p.etcd.Server.MemberID()
}

// kill stops the member abruptly: its connections close first, and it
// does not hand over its leadership.
func (p *instance) kill() {
	_ = p.clients.Close()
	if p.peers != nil {
		p.peers.close()
	}
	if p.rpc != nil {
		_ = p.local.Close() // first, since a handler may be waiting on it
		p.rpc.Stop()
	}
	p.etcd.Server.HardStop()
	p.etcd.Close()
	p.tasks.Wait()
}
