package engine

import (
	"context"
	"net"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/network"
)

// A link is a process's way to one server, or to one member of a server that is in a topology.
type link struct {
	*network.Link
	server, member int
	addr           *net.TCPAddr
}

var (
	addressCount atomic.Uint32
	nodeAddress  = regexp.MustCompile(`"?127(\.\d{3}){3}:1\b"?`)
)

// nextAddress returns a loopback address that no recent case has used. It needs
// no look-up, and a client that dials it for real stays on this machine.
func nextAddress() *net.TCPAddr {
	i := addressCount.Add(1)
	// Each part has three digits, so that messages that hold it are of one length.
	part := func(n uint32) byte { return byte(100 + n%150) }
	return &net.TCPAddr{IP: net.IPv4(127, part(i/150/150), part(i/150), part(i)), Port: 1}
}

// addLinks joins p to a server.
func (p *process) addLinks(server int) {
	w, s := p.world, p.world.servers[server]
	add := func(to *network.Host, member int, addr *net.TCPAddr) {
		l := link{w.net.Link(&p.host, to), server, member, addr}
		l.OnRequest = func(c *network.Conn) {
			p.observeRequest(server, c)
			w.noteIdentity(c)
			w.faults.countRequest(p, server, c)
		}
		p.links = append(p.links, l)
	}
	if s.layout.Members == nil {
		add(&s.host, whole, nextAddress())
	}
	for member := range s.layout.Members {
		add(&s.members[member], member, driver.MemberAddress(server, member))
	}
}

// linksTo returns p's links to some servers.
func (p *process) linksTo(servers ...int) []link {
	return slices.DeleteFunc(slices.Clone(p.links), func(l link) bool { return !slices.Contains(servers, l.server) })
}

// linksToMembers returns p's links to some of a server's members.
func (p *process) linksToMembers(server int, members []int) []link {
	return slices.DeleteFunc(p.linksTo(server), func(l link) bool { return !slices.Contains(members, l.member) })
}

// addrsOf returns the addresses that p is told for a server: its one, or those of the members from which a client finds the rest.
func (p *process) addrsOf(server int) (addrs []string) {
	for _, l := range p.linksToMembers(server, append([]int{whole}, p.world.servers[server].layout.Seeds...)) {
		addrs = append(addrs, l.addr.String())
	}
	return addrs
}

// linkAt returns the index of the link that has an address, or -1. The built-in resource's has none that a lock could know.
func (p *process) linkAt(address string) int {
	return slices.IndexFunc(p.links[:len(p.links)-1], func(l link) bool { return l.addr.String() == address })
}

// dial opens a connection on the link of an index.
func (p *process) dial(ctx context.Context, caller int32, i int) (net.Conn, error) {
	goruntime.Shield()
	defer goruntime.Unshield()
	return p.links[i].Dial(ctx, caller, p.links[i].addr, p.acceptOn(p.links[i]))
}

func (p *process) acceptOn(l link) network.Accept {
	return func(back driver.End) (driver.End, error) {
		return p.world.servers[l.server].accept(p.name, l.member, back)
	}
}
