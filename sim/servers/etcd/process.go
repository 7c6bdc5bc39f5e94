package etcd

import (
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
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
	clients   *listener
	arrivals  arrivals
	peers     *peers // nil without a cluster
	tasks     sync.WaitGroup
}

func memberName(index int) string { return fmt.Sprint("locksim-etcd-", index) }

// peerURL names a unix socket that does not exist, so that what a member dials
// before its peers are diverted fails at once, and never reaches a network.
func peerURL(index int) url.URL { return url.URL{Scheme: "unix", Host: memberName(index) + ":2380"} }

// config keeps etcd's timing: a heartbeat of 100 ms and an election timeout of
// a second, which makes the shortest lease two seconds.
func (s *server) config(index int) *embed.Config {
	c := embed.NewConfig()
	c.Name = memberName(index)
	c.Dir = s.dir.Path(c.Name)
	c.ListenClientUrls, c.ListenPeerUrls = nil, nil
	c.AdvertiseClientUrls = []url.URL{{Scheme: "unix", Host: c.Name + ":2379"}}
	c.AdvertisePeerUrls = []url.URL{peerURL(index)}
	members := make([]string, s.size)
	for i := range members {
		u := peerURL(i)
		members[i] = memberName(i) + "=" + u.String()
	}
	c.InitialCluster = strings.Join(members, ",")
	// A killed member loses nothing that it has handed to the operating system.
	c.UnsafeNoFsync = true
	// Reads see the write buffer, so committing it ten times a second is only cost.
	c.BackendBatchInterval = time.Hour
	c.MaxSnapFiles, c.MaxWalFiles = 0, 0
	hook := fatalHook{s.env.Fail}
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop().WithOptions(zap.WithFatalHook(hook), zap.WithPanicHook(hook)))
	return c
}

// fatalHook ends the case where etcd would end the whole program, as it does
// when its disk is full.
type fatalHook struct{ fail func(error) }

func (l fatalHook) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := fmt.Errorf("etcd died: %s", entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	l.fail(err)
	runtime.Goexit()
}

// startEtcd is embed.StartEtcd on a goroutine that lastWords may end.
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
	if err := p.open(s.size); err != nil {
		p.kill()
		return nil, err
	}
	if !s.spec.Wall {
		p.revokeInOrder()
	}
	if s.size > 1 {
		p.peers = s.joinPeers(index, p)
	}
	p.serve(s.sessions, s.spec.Wall)
	return p, nil
}

// open waits until the member has applied the first entries of its log, which
// list the members. From then on it leaves alone the parts that we replace.
func (p *instance) open(members int) (err error) {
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

func (p *instance) serve(sessions *sessions, wallClock bool) {
	var interceptors []grpc.UnaryServerInterceptor
	if !wallClock {
		interceptors = append(interceptors, p.arrivals.intercept)
	}
	if sessions != nil {
		sessions.watch(p)
		interceptors = append(interceptors, sessions.noteGrants)
	}
	options := append(pingOptions(p.etcd.Config()),
		grpc.ChainUnaryInterceptor(interceptors...),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.ReadBufferSize(bufferSize), grpc.WriteBufferSize(bufferSize),
		grpc.WaitForHandlers(true)) // none may outlive the store
	p.rpc = v3rpc.Server(p.etcd.Server, nil, nil, options...)
	p.tasks.Go(func() { _ = p.rpc.Serve(p.clients) })
}

// ready reports whether the member has joined a cluster that has a leader.
// Until then a stock etcd serves no client. A nil process is a dead member.
func (p *instance) ready() bool { return p != nil && isClosed(p.etcd.Server.ReadyNotify()) }

func (p *instance) leads() bool {
	return p != nil && p.etcd.Server.Leader() == p.etcd.Server.MemberID()
}

// kill stops the member with no goodbye: its connections close first, and it
// does not hand over its leadership.
func (p *instance) kill() {
	_ = p.clients.Close()
	if p.peers != nil {
		p.peers.close()
	}
	if p.rpc != nil {
		p.rpc.Stop()
	}
	p.etcd.Server.HardStop()
	p.etcd.Close()
	p.tasks.Wait()
}
