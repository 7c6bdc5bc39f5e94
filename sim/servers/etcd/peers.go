package etcd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver/api/etcdhttp"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	"go.uber.org/zap"

	"github.com/locksim/locksim/internal/engine/driver"
)

// peers carries a member's own raft HTTP over the simulated network.
type peers struct {
	server   *server
	index    int
	listener *listener
	inbound  *http.Server
	outbound *http.Transport
}

func (s *server) joinPeers(index int, p *instance) *peers {
	etcd := p.etcd.Server
	ps := &peers{server: s, index: index, listener: newListener(address(memberName(index)))}
	ps.outbound = &http.Transport{DialContext: ps.dial, DisableCompression: true}

	p.internals.transport.RemoveAllPeers()
	p.internals.divertPeers(ps, unreachable{})
	if !s.spec.Wall {
		p.internals.transport.Raft = &inbox{Raft: etcd}
	}
	for _, m := range etcd.Cluster().Members() {
		if m.ID != etcd.MemberID() {
			p.internals.transport.AddPeer(m.ID, m.PeerURLs)
		}
	}
	ps.inbound = &http.Server{Handler: etcdhttp.NewPeerHandler(zap.NewNop(), etcd), ErrorLog: log.New(io.Discard, "", 0)}
	p.tasks.Go(func() { _ = ps.inbound.Serve(ps.listener) })
	return ps
}

// RoundTrip sends a request to a peer. A member opens both of its streams to
// both of its peers at one instant, so each waits a moment of its own, and the
// connections are made in the same order in every run.
func (ps *peers) RoundTrip(r *http.Request) (*http.Response, error) {
	stream, found := strings.CutPrefix(r.URL.Path, rafthttp.RaftStreamPrefix)
	if found {
		place := 2*ps.memberAt(r.URL.Host) + 1
		if strings.HasPrefix(stream, "/message/") {
			place++
		}
		select {
		case <-time.After(time.Duration(place) * time.Microsecond):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
	r = r.Clone(r.Context())
	r.URL.Scheme = "http"
	return ps.outbound.RoundTrip(r)
}

// memberAt returns the index of the member with that address, or -1.
func (ps *peers) memberAt(host string) int {
	return slices.IndexFunc(ps.server.members, func(m *member) bool { return peerURL(m.index).Host == host })
}

func (ps *peers) dial(_ context.Context, _, host string) (net.Conn, error) {
	to := ps.memberAt(host)
	if to < 0 {
		return nil, fmt.Errorf("%s is not a member of the simulated cluster", host)
	}
	if isClosed(ps.listener.closed) {
		return nil, net.ErrClosed
	}
	far := &lateEnd{}
	conn := driver.NewConn(far, ps.listener.addr, address(host))
	far.End = ps.server.env.Connect(ps.index, to, conn.Inbox(), func(back driver.End) (driver.End, error) {
		p := ps.server.members[to].process.Load()
		if p == nil {
			return nil, driver.ErrRefused
		}
		return p.peers.listener.admit(ps.listener.addr, back)
	})
	owned, err := ps.listener.own(conn)
	if err != nil {
		_ = conn.Close()
	}
	return owned, err
}

func (ps *peers) close() {
	_ = ps.listener.Close()
	_ = ps.inbound.Close()
	ps.outbound.CloseIdleConnections()
}

// A lateEnd is an End that is filled in after the connection that writes to it
// has been made, since each needs the other.
type lateEnd struct{ driver.End }

// unreachable is a transport that reaches nobody.
type unreachable struct{}

func (unreachable) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.ErrUnsupported
}
