package etcd

import (
	"context"
	"fmt"
	"math"
	"net"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/sim"
)

const (
	// window is a fixed flow-control window. gRPC sizes any other kind by
	// sending pings, which would nearly double the messages of a case.
	window = 1 << 20
	// bufferSize is what gRPC buffers for each connection, in each direction.
	bufferSize = 4 << 10
	// connectTimeout is gRPC's default, which setting the backoff would erase.
	connectTimeout = 20 * time.Second
)

// Client returns a new client that reaches the protocol's first etcd server
// through the simulated network, and is closed when the case ends. It has clientv3's
// defaults. On Go's stock runtime its retries have no jitter, so that a case replays.
func Client(n *sim.Node) (*clientv3.Client, error) {
	config := clientv3.Config{
		Endpoints: []string{(*engine.Node)(n).AddrOf(embedded{}.Name())},
		Context:   n.Context(),
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
				return n.Dial(ctx, "tcp", addr)
			}),
			grpc.WithStaticStreamWindowSize(window),
			grpc.WithStaticConnWindowSize(window),
			grpc.WithReadBufferSize(bufferSize),
			grpc.WithWriteBufferSize(bufferSize),
		},
	}
	if !goruntime.InCase() {
		removeChance(&config)
	}
	client, err := clientv3.New(config)
	if err != nil {
		return nil, fmt.Errorf("making an etcd client: %w", err)
	}
	n.Cleanup(client.Close)
	return client, nil
}

// removeChance takes out of a client the choices that Go's stock runtime cannot seed.
func removeChance(config *clientv3.Config) {
	reconnect := backoff.DefaultConfig
	reconnect.Jitter = 0
	config.BackoffJitterFraction = math.SmallestNonzeroFloat64 // zero asks for the default
	config.DialOptions = append(config.DialOptions,
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout}),
		grpc.WithChainStreamInterceptor(offsetKeepAlives),
	)
}

// offsetKeepAlives has a stream of keep-alives take a nanosecond to open. The
// client sends them every 500 ms and gives up on leases every second, from one
// starting instant, so whether a last one went out would otherwise be a race.
func offsetKeepAlives(
	ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if method == pb.Lease_LeaseKeepAlive_FullMethodName {
		time.Sleep(time.Nanosecond)
	}
	return open(ctx, desc, conn, method, opts...)
}
