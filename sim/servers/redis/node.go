package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/machine"
	"github.com/locksim/locksim/internal/process/watchdog"
)

const (
	// port is that of every member. No other program is likely to be there, if a client should dial it for real.
	port = 1
	// uptime is the reading of a node's monotonic clock as its case begins.
	uptime = 1000 * time.Hour
	// firstPID is above any process id that Linux gives out.
	firstPID = 5_000_000
	// refusalDelay is how long a dial of a member that is down takes.
	refusalDelay = time.Millisecond
)

// A host is a folder and a machine, on which each case starts a process of its own.
type host struct {
	dir     *process.Dir
	machine *machine.Machine
}

type hostKey struct{ slot, member int }

var hosts = process.Cache[hostKey, *host]{Name: name}

func newHost() (*host, error) {
	dir, err := process.NewDir()
	if err != nil {
		return nil, err
	}
	m, err := machine.New(dir, name, true)
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	return &host{dir, m}, nil
}

// Check implements process.Reusable.
func (*host) Check(context.Context) error { return nil }

// Discard implements process.Reusable.
func (h *host) Discard() {
	_ = h.dir.Remove() // what remains goes with this process
	h.machine.Close()
}

// A node is one member of a group. Its timers, its random numbers and its connections to the others
// are all simulated, so Redis does its own housekeeping. It implements machine.Owner.
type node struct {
	*host
	entry *process.Entry[*host] // held from Begin to Finish
	group *group
	index int
	name  string
	shard int // -1 for a sentinel

	running *process.Process // nil while it is down
	stepper *machine.Stepper
	starts  int
	wakes   time.Duration // when its latest stall ends
	failed  bool
	offset  time.Duration // of its wall clock
	// earliest is the least that its wall clock has been.
	earliest time.Time
	clients  []*machine.Conn

	primary bool // it says that it is one, or did when it went down
	// followed says that it has been a replica since it started. One of a cluster's calls itself a primary for its first moments.
	followed bool
	logSize  int64 // when it was last asked its role
	keys     []storedKey
	changed  bool // since keys was read
}

func (n *node) up() bool { return n.running != nil }

func (n *node) stalled() bool { return n.group.env.Elapsed() < n.wakes }

func (n *node) isSentinel() bool { return n.shard < 0 }

// ip is where the others reach it.
func (n *node) ip() string { return driver.MemberAddress(n.group.slot, n.index).IP.String() }

func (n *node) now() time.Time { return n.group.env.Now().Add(n.offset) }

func (n *node) setClock() {
	now := n.now()
	if n.earliest.IsZero() || now.Before(n.earliest) {
		n.earliest = now
	}
	n.machine.SetClock(now, n.group.env.Elapsed())
}

// install gives the node an empty folder of data, with some files in it.
func (n *node) install(files map[string]string) error {
	err := errors.Join(os.RemoveAll(n.dir.Path(dataFolder)), os.Mkdir(n.dir.Path(dataFolder), 0o700))
	for file, text := range files {
		err = errors.Join(err, n.dir.WriteFile(filepath.Join(dataFolder, file), []byte(text)))
	}
	return err
}

// launch starts the process with whatever its folder holds. Call awaitStart next.
func (n *node) launch() (err error) {
	n.starts++
	identity := (n.group.slot*16+n.index)*1000 + n.starts
	n.machine.NewCase(uptime)
	n.machine.SetHostname(n.name)
	n.machine.Seed(uint64(identity) << 32)
	n.setClock()
	// A later setting wins, and Redis takes the arguments as the last.
	args := []string{n.dir.Path(dataFolder, configName), "--dir", n.dir.Path(dataFolder)}
	if n.isSentinel() {
		args = append(args, "--sentinel")
	}
	n.running, err = n.dir.Start(process.Command{
		Path: n.group.path, Name: n.name, Args: args, Network: process.NoNetwork,
		Env: append(n.machine.Env(), fmt.Sprint("LOCKSIM_PID=", firstPID+identity)),
	})
	if err != nil {
		return err
	}
	n.machine.Attach(n.running.PID())
	n.stepper, n.logSize, n.changed, n.followed = machine.NewStepper(n.machine, n, nil), 0, true, false
	return nil
}

// awaitStart returns when the process has loaded its data, and has shown that it follows the simulated clock.
func (n *node) awaitStart() error {
	if err := n.machine.AwaitListener(port); err != nil {
		return n.explain(err)
	}
	err := n.visit(func(c *control) error {
		status, err := readInfo(c, "server")
		told, want := status.field("server_time_usec"), fmt.Sprint(n.now().UnixMicro())
		if err == nil && told != "" && told != want { // Redis 6.0 does not say
			return n.group.notOnTheClock(told, want)
		}
		return err
	})
	if err == nil {
		n.stepper.Run()
	}
	return err
}

// kill ends the process, if it is up.
func (n *node) kill() {
	if !n.up() {
		return
	}
	n.running.Kill()
	n.stepper.Stop()
	n.machine.Detach()
	_ = os.Remove(n.running.LogPath()) // or a long search would fill the folder
	n.running, n.clients = nil, nil
}

// explain adds the process's log to an error, and stops the node.
func (n *node) explain(err error) error {
	if err == nil || n.failed {
		return err
	}
	n.failed = true
	return n.running.Explain(err)
}

// withControl calls talk with a connection of its own. One that was kept would be closed by an idle timeout, or by a sentinel.
func (n *node) withControl(talk func(*control) error) error {
	socket, err := n.machine.DialPort(port)
	if err != nil {
		return err
	}
	defer socket.Close()
	return talk(newControl(socket, watchdog.Limit))
}

// visit asks the process something, in no step: see machine.Stepper.Visit.
func (n *node) visit(ask func(*control) error) error {
	return n.explain(n.stepper.Visit(func() error { return n.withControl(ask) }))
}

// command has the process do something, in a step. A failure ends the case.
func (n *node) command(tell func(*control) error) {
	n.changed = true
	n.stepper.Step(func() error { return n.withControl(tell) })
}

// Ready implements machine.Owner.
func (n *node) Ready() bool {
	if !n.up() || n.stalled() || n.failed {
		return false
	}
	if n.machine.Watch.Disturbed() {
		n.Stepped(engine.ErrDisturbed)
		return false
	}
	n.setClock()
	return true
}

// Stepped implements machine.Owner.
func (n *node) Stepped(err error) {
	if err == nil {
		err = n.noteRole()
	}
	n.group.env.Fail(n.explain(err))
}

// noteRole asks for the node's role if that may have changed, which Redis always logs.
func (n *node) noteRole() error {
	if n.isSentinel() || len(n.group.nodes) == 1 {
		return nil
	}
	size := n.running.LogSize()
	if size == n.logSize {
		return nil
	}
	n.logSize, n.changed = size, true
	return n.visit(func(c *control) error {
		status, err := readInfo(c, "replication")
		switch {
		case status.field("role") != "master":
			n.primary, n.followed = false, true
			n.yieldTo(status.field("master_host"))
		case n.followed:
			n.primary, n.followed, n.group.primaries[n.shard] = true, false, n
		}
		return err
	})
}

// yieldTo gives up n's place as its shard's primary, if it has it, to the primary that it follows. Sentinels whose
// failovers overlap can settle on an earlier primary, which is then never promoted.
func (n *node) yieldTo(ip string) {
	i := slices.IndexFunc(n.group.nodes, func(other *node) bool { return other.primary && other.ip() == ip })
	if i >= 0 && n.group.primaries[n.shard] == n {
		n.group.primaries[n.shard] = n.group.nodes[i]
	}
}

// Until implements machine.Owner.
func (n *node) Until(t time.Time) time.Duration { return t.Sub(n.now()) }

// After implements machine.Owner.
func (n *node) After(d time.Duration, f func()) (cancel func()) {
	cancelled := false
	n.group.env.After(d, func() error {
		if !cancelled {
			f()
		}
		return nil
	})
	return func() { cancelled = true }
}

// Dial implements machine.Owner.
func (n *node) Dial(c *machine.Conn) {
	ip, typedPort, _ := net.SplitHostPort(c.Address())
	toPort, _ := strconv.Atoi(typedPort)
	i := slices.IndexFunc(n.group.nodes, func(other *node) bool { return other.ip() == ip })
	if i < 0 || !n.group.nodes[i].up() {
		n.After(refusalDelay, func() { c.Break(syscall.ECONNREFUSED) })
		return
	}
	peer := n.group.nodes[i]
	var near driver.End = c
	if !n.isSentinel() && toPort == port {
		near = replicationStream{c, n}
	}
	out := n.group.env.Connect(n.index, i, near, func(back driver.End) (driver.End, error) {
		if !peer.up() {
			return nil, driver.ErrRefused
		}
		return peer.stepper.Accept(toPort, back.(driver.Socket))
	})
	c.Establish(out.(driver.Socket))
}

// A replicationStream is what a replica gets from its primary.
type replicationStream struct {
	*machine.Conn
	replica *node
}

func (s replicationStream) Send(b []byte) error {
	s.replica.changed = true
	return s.Conn.Send(b)
}
