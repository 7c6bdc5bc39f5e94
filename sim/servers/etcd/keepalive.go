package etcd

import (
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/locksim/locksim/internal/engine/driver"
)

// tcpKeepAlive is what a stock etcd's client connections have: its own idle
// time, and the probes of Go's listener.
var tcpKeepAlive = driver.KeepAlive{Idle: 30 * time.Second, Interval: 15 * time.Second, Count: 9}

// pingOptions say how often a client may ping, and when the server does. Package
// embed applies them only to listeners of its own.
func pingOptions(c embed.Config) (options []grpc.ServerOption) {
	if c.GRPCKeepAliveMinTime > 0 {
		options = append(options, grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: c.GRPCKeepAliveMinTime}))
	}
	if c.GRPCKeepAliveInterval > 0 && c.GRPCKeepAliveTimeout > 0 {
		options = append(options, grpc.KeepaliveParams(keepalive.ServerParameters{Time: c.GRPCKeepAliveInterval, Timeout: c.GRPCKeepAliveTimeout}))
	}
	return options
}
