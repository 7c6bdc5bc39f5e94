package zkserver

import (
	"bufio"
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/child"
	"github.com/locksim/locksim/internal/seam"
)

//go:embed java/*.java
var sources embed.FS

// A command goes to the launcher as its kind, the monotonic and wall clocks in
// milliseconds, a connection's id, and data with its length in front. Whatever
// its kind, the server first does what the clock has made due.
type command struct {
	kind byte
	conn int64
	data []byte
}

// The kinds of command.
const (
	doTick  = 'T'
	doBegin = 'B' // start again, empty
	doKill  = 'K'
	doStart = 'S' // start with what was persisted
	doOpen  = 'O'
	doSend  = 'D'
	doClose = 'C'
)

// An event comes back as its kind, a number, and data with its length in front.
type event struct {
	kind   byte
	number int64
	data   []byte
}

// The kinds of event, and what their numbers are.
const (
	sessionEnded = 'E' // a session's id
	sent         = 'D' // a connection's id
	closed       = 'C' // a connection's id
	quiet        = '.' // the monotonic clock at the next timer, or 0 for none; the last event of an answer
)

// bootTime is the server's monotonic clock when a case begins. Session ids come
// from that clock, and must not be zero.
const bootTime = time.Hour

// A launcher is the Java process that steps a server.
type launcher struct {
	dir     *child.Dir
	process *child.Process
	answers *bufio.Reader
	failed  error // once an answer has gone missing, no later one can be trusted
}

func startLauncher(in installation) (*launcher, error) {
	classes, err := compileLauncher(in)
	if err != nil {
		return nil, err
	}
	return runLauncher(in, in.classPath(classes))
}

func compileLauncher(in installation) (string, error) {
	files, _ := fs.Glob(sources, "java/*.java")
	inputs := []string{in.javac, in.release, in.classPath()}
	for _, file := range files {
		text, _ := sources.ReadFile(file)
		inputs = append(inputs, string(text))
	}
	return child.Cached(name, inputs, func(dir string) error {
		if err := os.CopyFS(dir, sources); err != nil {
			return err
		}
		args := []string{"-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-proc:none", "-nowarn", "-cp", in.classPath(), "-d", dir}
		for _, file := range files {
			args = append(args, filepath.Join(dir, file))
		}
		if _, err := child.Output(in.javac, args...); err != nil {
			return fmt.Errorf("the launcher does not compile against ZooKeeper %s (it needs Java 11 or later; the wall clock needs no launcher): %w", in.release, err)
		}
		return nil
	})
}

func runLauncher(in installation, classPath string) (_ *launcher, err error) {
	l := &launcher{}
	if l.dir, err = newDir(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			l.remove()
		}
	}()
	if err := os.Mkdir(l.dir.Path("data"), 0o700); err != nil {
		return nil, err
	}
	args := append(javaOptions(l.dir, "error"), "-cp", classPath,
		"org.apache.zookeeper.server.Launcher", l.dir.Path("data"), strconv.FormatInt(tick.Milliseconds(), 10))
	if l.process, err = l.dir.Start(child.Command{Path: in.java, Args: args, Pipe: true}); err != nil {
		return nil, err
	}
	l.answers = bufio.NewReader(l.process.Pipe)
	if err := l.proveClock(); err != nil {
		return nil, fmt.Errorf("ZooKeeper %s does not follow the simulated clock: %w", in.release, err)
	}
	return l, nil
}

// proveClock checks that a session outlives its timeout by at most a tick, where
// the timeout is far longer than the check really takes.
func (l *launcher) proveClock() error {
	const timeout = time.Hour
	steps := []struct {
		at    time.Duration
		do    command
		ended bool
	}{
		{0, command{kind: doBegin}, false},
		{0, command{kind: doOpen}, false},
		{0, command{kind: doSend, data: connectRequest(timeout)}, false},
		{timeout, command{kind: doTick}, false},
		{timeout + tick, command{kind: doTick}, true},
	}
	for _, step := range steps {
		events, _, err := l.call(step.do, step.at, seam.Epoch.Add(step.at))
		if err != nil {
			return err
		}
		if ended := len(events) > 0 && events[0].kind == sessionEnded; ended != step.ended {
			return errors.New("a session of one hour did not end after one hour")
		}
	}
	return nil
}

// call sets the clocks and runs c. It returns what came of it, and the elapsed
// time of the server's next timer, which is negative if it has none.
func (l *launcher) call(c command, elapsed time.Duration, wall time.Time) (events []event, next time.Duration, err error) {
	if l.failed != nil {
		return nil, 0, l.failed
	}
	b := []byte{c.kind}
	for _, n := range []int64{(bootTime + elapsed).Milliseconds(), wall.UnixMilli(), c.conn} {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	b = binary.BigEndian.AppendUint32(b, uint32(len(c.data)))
	_, err = l.process.Pipe.Write(append(b, c.data...))
	for err == nil {
		var e event
		if e, err = l.readEvent(); err == nil && e.kind == quiet {
			return events, time.Duration(e.number)*time.Millisecond - bootTime, nil
		}
		events = append(events, e)
	}
	l.failed = fmt.Errorf("%s: %w", name, l.process.Explain(err))
	return nil, 0, l.failed
}

func (l *launcher) readEvent() (event, error) {
	var head [1 + 8 + 4]byte
	if _, err := io.ReadFull(l.answers, head[:]); err != nil {
		return event{}, err
	}
	e := event{kind: head[0], number: int64(binary.BigEndian.Uint64(head[1:]))}
	if e.kind != sessionEnded && e.kind != sent && e.kind != closed && e.kind != quiet {
		return event{}, fmt.Errorf("unexpected output %q", head)
	}
	e.data = make([]byte, binary.BigEndian.Uint32(head[9:]))
	_, err := io.ReadFull(l.answers, e.data)
	return e, err
}

func (l *launcher) ready(context.Context) error { return errors.Join(l.failed, l.process.Died()) }

func (l *launcher) newCase(spec seam.Spec) seam.Server {
	return &simulated{launcher: l, report: spec.Sessions}
}

func (l *launcher) remove() {
	if l.process != nil {
		_ = l.process.Pipe.Close()
	}
	_ = l.dir.Remove() // it goes with this process in any case
}
