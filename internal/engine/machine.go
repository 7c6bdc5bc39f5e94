package engine

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/internal/engine/network"
)

// A machine is a process's goruntime.Host: what Go's standard library shows the lock's code.
type machine struct {
	process *process
	zone    atomic.Pointer[time.Location] // nil for UTC
}

func (m *machine) Hostname() string { return m.process.name }

// Pid has four digits on every node.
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

func (m *machine) Point() {
	m.process.world.survey.Point(m.process.name)
	m.process.traps.count()
}

func (m *machine) Dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	if !strings.HasPrefix(protocol, "tcp") {
		return nil, m.Refuse(fmt.Sprintf("dialled %q over %s", address, protocol))
	}
	return m.process.dialAddress(ctx, 0, address)
}

// Refuse also keeps the case's first refusal for the report, since a library may swallow the error.
func (m *machine) Refuse(what string) error {
	w := m.process.world
	rule := "a node can reach only the addresses from its own Node.Addr"
	if w.protocol.Program != nil {
		rule = "a process can reach only the addresses that it is given"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refused == "" {
		w.refused = fmt.Sprintf("the lock %s, which was refused: %s", nodeAddress.ReplaceAllString(what, "another node's address"), rule)
	}
	return fmt.Errorf("locksim: %s %s, and %s", m.process.name, what, rule)
}

// realIdentity matches this process's own hostname next to its own process id, as an owner's value has them.
var realIdentity = func() *regexp.Regexp {
	host, _ := os.Hostname() // without one, the process id is enough
	return regexp.MustCompile(fmt.Sprintf(`%[1]s[^[:alnum:]]%[2]d\b|\b%[2]d[^[:alnum:]]%[1]s`, regexp.QuoteMeta(host), os.Getpid()))
}()

var realPid = strconv.AppendInt(nil, int64(os.Getpid()), 10)

// noteIdentity looks in a request for a name that the lock took from the real machine, which every node then has.
func (w *world) noteIdentity(c *network.Conn) {
	request, _ := c.Request()
	if bytes.Contains(request, realPid) && realIdentity.Match(request) {
		w.sharesIdentity = true
	}
}

// dialAddress connects p to the server that has the address. caller tells apart p's users of the link.
func (p *process) dialAddress(ctx context.Context, caller int32, address string) (net.Conn, error) {
	i := p.linkAt(address)
	if i < 0 {
		return nil, p.machine.Refuse(fmt.Sprintf("dialled %q", address))
	}
	return p.dial(ctx, caller, i)
}
