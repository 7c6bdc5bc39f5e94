package engine

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A machine is a process's goruntime.Host: what Go's standard library shows the lock's code.
type machine struct {
	process *process
	zone    atomic.Pointer[time.Location] // nil for UTC
}

func (m *machine) Hostname() string { return m.process.name }

// Pid has four digits on every node, and is no multiple of another node's.
func (m *machine) Pid() int { return 4000 + int(m.process.host.ID) }

func (m *machine) Zone() *time.Location {
	zone := m.zone.Load()
	if zone == nil {
		return time.UTC
	}
	return zone
}

func (m *machine) setZone(offset time.Duration) {
	name := time.Time{}.In(time.FixedZone("", int(offset.Seconds()))).Format("-0700")
	m.zone.Store(time.FixedZone(name, int(offset.Seconds())))
}

func (m *machine) Point() { m.process.traps.count() }

func (m *machine) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, m.Refuse(fmt.Sprintf("dialled %q over %s", address, network))
	}
	return m.process.dialAddress(ctx, 0, address)
}

// Refuse also keeps the case's first refusal for the report, since a library may swallow the error.
func (m *machine) Refuse(what string) error {
	const rule = "a node can reach only the addresses from its own Node.Addr"
	w := m.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refused == "" {
		w.refused = fmt.Sprintf("the lock %s, which was refused: %s", nodeAddress.ReplaceAllString(what, "another node's address"), rule)
	}
	return fmt.Errorf("locksim: %s %s, and %s", m.process.name, what, rule)
}

// dialAddress connects p to the server that has the address. caller tells apart p's users of the link.
func (p *process) dialAddress(ctx context.Context, caller int32, address string) (net.Conn, error) {
	reachable := p.addrs[:len(p.world.protocol.Servers)]
	server := slices.IndexFunc(reachable, func(a *net.TCPAddr) bool { return a.String() == address })
	if server < 0 {
		return nil, p.machine.Refuse(fmt.Sprintf("dialled %q", address))
	}
	return p.dial(ctx, caller, server)
}
