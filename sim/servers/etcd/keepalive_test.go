package etcd

import (
	"cmp"
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim"
)

func TestAnIdleWatcherMayPingEveryTenSeconds(t *testing.T) {
	var dials atomic.Int32
	withClient(t, false, func(n *sim.Node, _ *clientv3.Client) error {
		dial := func(ctx context.Context, addr string) (net.Conn, error) {
			dials.Add(1)
			return n.Dial(ctx, "tcp", addr)
		}
		client, err := clientv3.New(clientv3.Config{
			Endpoints: []string{n.Addr(0)}, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)},
			DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: time.Second,
		})
		if err != nil {
			return err
		}
		client.Watch(n.Context(), "key")
		time.Sleep(55 * time.Second)
		assert.EqualValues(t, 1, dials.Load())
		return client.Close()
	})
}

// A spy is the real server, and notes when it is first told that a connection has ended.
type spy struct {
	embedded
	driver.Server
	env    driver.Env
	closed time.Duration
}

func (s *spy) Traits() driver.Traits { return driver.Traits{} }

func (s *spy) Prepare(ctx context.Context, spec driver.Spec) (_ driver.Server, err error) {
	s.Server, err = s.embedded.Prepare(ctx, spec)
	return s, err
}

func (s *spy) Begin(env driver.Env) error {
	s.env = env
	return s.Server.Begin(env)
}

func (s *spy) Accept(node string, client driver.End) (driver.End, error) {
	end, err := s.Server.Accept(node, client)
	return spiedEnd{end, s}, err
}

type spiedEnd struct {
	driver.End
	spy *spy
}

func (e spiedEnd) Close() error {
	e.spy.closed = cmp.Or(e.spy.closed, e.spy.env.Elapsed())
	return e.End.Close()
}

func TestASilentClientIsGivenUpAfterNineProbes(t *testing.T) {
	server, p := &spy{}, sessionProtocol()
	p.Servers = []sim.Server{sim.Server(driver.Seal(server))}
	const start, idle, probing = 4 * time.Second, 30 * time.Second, 9 * 15 * time.Second
	partition := sim.Fault{Kind: sim.Partition, Client: "A", At: "work", After: 2 * time.Second, For: 10 * time.Minute}
	run(t, p, sim.Schedule{Clients: 1, Work: 3 * time.Second, Faults: []sim.Fault{partition}})
	assert.InDelta(t, start+idle+probing, server.closed, float64(2*time.Second))
}
