package net

import (
	"context"
	"internal/poll"
	"net/netip"
	"runtime"
	"syscall"
)

// A simHost decides what a node can reach.
type simHost interface {
	Dial(ctx context.Context, network, address string) (Conn, error)
	// Refuse returns the error for something that the node may not do, such as "looked up example.com".
	Refuse(what string) error
}

// simNode returns the host of the caller's node, or nil.
func simNode() simHost {
	host, _ := runtime.SimHost().(simHost)
	return host
}

// simSocket makes every socket of a node, so none is real.
func simSocket(ctx context.Context, network string, laddr, raddr sockaddr) (*netFD, error) {
	if raddr == nil {
		return nil, simNode().Refuse("listened on " + laddr.String())
	}
	c, err := simNode().Dial(ctx, network, raddr.String())
	if err != nil {
		return nil, mapErr(simCause(err))
	}
	return &netFD{
		pfd: poll.FD{Sysfd: -1, IsStream: true, Sim: simConn{c}},
		net: network, isConnected: true, laddr: c.LocalAddr(), raddr: c.RemoteAddr(),
	}, nil
}

// simRefuseLookup returns an error if the caller is on a node, which has no resolver.
func simRefuseLookup(name string) error {
	if simNode() == nil {
		return nil
	}
	return &DNSError{Err: simNode().Refuse("looked up " + name).Error(), Name: name, IsNotFound: true}
}

// simResolve is like simRefuseLookup, but lets through an address, and turns localhost into one.
func simResolve(host *string) error {
	if simNode() == nil {
		return nil
	}
	if *host == "localhost" {
		*host = "127.0.0.1"
	}
	if _, err := netip.ParseAddr(*host); err == nil {
		return nil
	}
	return simRefuseLookup(*host)
}

// A simConn is a simulated connection as the inside of a TCPConn, which wraps its errors again.
type simConn struct{ Conn }

func simCause(err error) error {
	if op, ok := err.(*OpError); ok {
		return op.Err
	}
	return err
}

func (c simConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	return n, simCause(err)
}

func (c simConn) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	return n, simCause(err)
}

func (c simConn) Close() error { return simCause(c.Conn.Close()) }

func (c simConn) Raw() syscall.RawConn {
	raw, _ := c.Conn.(syscall.Conn).SyscallConn() // a simulated connection always has one
	return raw
}
