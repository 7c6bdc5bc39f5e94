package zkserver

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// bootTime is the server's monotonic clock when a case begins. Session ids come
// from that clock, and must not be zero.
const bootTime = time.Hour

// startLimit bounds the wait for each answer of a JVM that is starting, which on
// a busy machine can take half a minute.
const startLimit = 2 * time.Minute

// A launcher is the Java process that steps a server.
type launcher struct {
	size          int // the number of servers
	timing        timing
	dir, data     *process.Dir
	process       *process.Process
	stdin, stdout *watchdog.Stream
	answers       *bufio.Reader  // of stdout
	threads       *barrier.Watch // nil while it starts, for which it has every processor
	failed        error          // once an answer has gone missing, no later one can be trusted
}

func startLauncher(in installation, size int, t timing) (*launcher, error) {
	classes, err := compileLauncher(in)
	if err != nil {
		return nil, err
	}
	return runLauncher(in, size, t, in.classPath(classes))
}

// runLauncher starts the JVM, and returns it once it has proved that ZooKeeper times its
// sessions by the simulated clock.
func runLauncher(in installation, size int, t timing, classPath string) (_ *launcher, err error) {
	l := &launcher{size: size, timing: t}
	l.dir, err = newDir()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			l.Discard()
		}
	}()
	l.data, err = process.NewMemoryDir()
	if err != nil {
		return nil, err
	}
	l.process, err = l.dir.Start(process.Command{Path: in.java, Args: l.arguments(classPath), Pipes: true})
	if err != nil {
		return nil, err
	}
	l.stdin, l.stdout = watchdog.NewStream(l.process.Stdin), watchdog.NewStream(l.process.Stdout)
	l.stdout.Limit, l.answers = startLimit, bufio.NewReader(l.stdout)
	follows, err := l.followsClock()
	if err != nil {
		return nil, fmt.Errorf("starting ZooKeeper %s on simulated time: %w", in.release, err)
	}
	if !follows {
		const evidence = "a session did not end when its timeout had passed"
		return nil, refuse(fmt.Sprintf("ZooKeeper %s does not follow the simulated clock: %s", in.release, evidence))
	}
	l.stdout.Limit, l.threads = watchdog.Limit, barrier.NewWatch(l.process.PID())
	return l, nil
}

func (l *launcher) arguments(classPath string) []string {
	args, main := javaOptions(l.dir, "error"), "org.apache.zookeeper.server.Launcher"
	if l.size > 1 {
		main = "locksim.Rewriter"
		args = append(args,
			// With equal identity hashes, the order of a hash table depends only on what was done to it.
			"-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2",
			"-Dzookeeper.commitProcessor.numWorkerThreads=0",
		)
	}
	args = append(args, l.timing.lines("-Dlocksim.")...)
	return append(args, "-cp", classPath, main, l.data.Path(), strconv.Itoa(l.size))
}

// followsClock reports whether a session lasts for its timeout, and ends within two ticks
// after it, on a clock that only we move.
func (l *launcher) followsClock() (bool, error) {
	timeout := min(max(30*time.Second, l.timing.minSession), l.timing.maxSession)
	steps := []struct {
		at    time.Duration
		do    command
		ended bool
	}{
		{0, command{kind: doBegin}, false},
		{0, command{kind: doOpen}, false},
		{0, command{kind: doSend, data: connectRequest(timeout)}, false},
		{timeout, command{kind: doTick}, false},
		{timeout + 2*l.timing.tick, command{kind: doTick}, true},
	}
	for _, step := range steps {
		a, err := l.call(step.do, step.at, driver.Epoch.Add(step.at))
		if err != nil {
			return false, err
		}
		ended := len(a.events) > 0 && a.events[0].kind == sessionEnded
		if ended != step.ended {
			return false, nil
		}
	}
	return true, nil
}

// call sets the clocks and runs c.
func (l *launcher) call(c command, elapsed time.Duration, wall time.Time) (a answer, err error) {
	if l.failed != nil {
		return answer{}, l.failed
	}
	if l.threads != nil {
		l.threads.ShareCore()
	}
	b := binary.BigEndian.AppendUint64([]byte{c.kind}, uint64((bootTime + elapsed).Milliseconds()))
	b = binary.BigEndian.AppendUint64(b, uint64(wall.UnixMilli()))
	b = binary.BigEndian.AppendUint32(b, uint32(c.member))
	b = binary.BigEndian.AppendUint64(b, uint64(c.conn))
	b = binary.BigEndian.AppendUint32(b, uint32(len(c.data)))
	_, err = l.stdin.Write(append(b, c.data...))
	barrier.YieldUntilReadable(l.process.Stdout)
	for err == nil {
		var e event
		e, err = l.readEvent()
		if err == nil && e.kind == quiet {
			a.next, a.roles = time.Duration(e.number)*time.Millisecond-bootTime, string(e.data)
			return a, nil
		}
		a.events = append(a.events, e)
	}
	l.failed = l.process.Explain(err)
	return answer{}, l.failed
}

func (l *launcher) readEvent() (event, error) {
	var head [1 + 8 + 4]byte
	if _, err := io.ReadFull(l.answers, head[:]); err != nil {
		return event{}, err
	}
	e := event{kind: head[0], number: int64(binary.BigEndian.Uint64(head[1:]))}
	if !slices.Contains([]byte{sessionEnded, sent, closed, rejected, tree, leads, quiet}, e.kind) {
		return event{}, fmt.Errorf("unexpected output %q", head)
	}
	e.data = make([]byte, binary.BigEndian.Uint32(head[9:]))
	_, err := io.ReadFull(l.answers, e.data)
	return e, err
}

// check returns an error if the launcher has failed, or has died since its last answer.
func (l *launcher) check() error {
	if l.failed == nil {
		l.failed = l.process.Died()
	}
	return l.failed
}

// Check implements process.Reusable.
func (l *launcher) Check(context.Context) error {
	if l.failed != nil {
		return process.ErrDirty
	}
	return l.check()
}

func (l *launcher) newCase(spec driver.Spec, entry *process.Entry[instance]) driver.Server {
	s := &simulated{launcher: l, entry: entry, reportSessions: spec.Sessions}
	if spec.Cluster {
		return &simulatedEnsemble{simulated: s}
	}
	return s
}

// Discard implements process.Reusable.
func (l *launcher) Discard() {
	if l.threads != nil {
		l.threads.Close()
	}
	if l.process != nil {
		l.process.CloseSockets()
	}
	_ = l.dir.Remove() // it goes with this process in any case
	if l.data != nil {
		_ = l.data.Remove()
	}
}
