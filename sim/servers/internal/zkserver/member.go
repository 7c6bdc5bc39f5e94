package zkserver

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// askLimit bounds a four-letter word, so that a stalled member counts as silent.
const askLimit = watchdog.Tick

// A member is one stock server, alone or in an ensemble.
type member struct {
	id                       int // from 1
	client, quorum, election int // its ports
	dir                      *process.Dir
	tls                      *tls.Config
	command                  process.Command
	silenceLimit             time.Duration // the silence after which it counts as frozen

	mu      sync.Mutex
	process *process.Process   // nil while it is meant to be down
	stalled bool               // it is meant to be silent
	silence *watchdog.Deadline // nil unless the last dump timed out while it was not stalled
	frozen  bool
}

const loopbackIP = "127.0.0.1"

func loopback(port int) string { return net.JoinHostPort(loopbackIP, strconv.Itoa(port)) }

func newMember(id int, dir *process.Dir, config *tls.Config) (m *member, err error) {
	m = &member{id: id, dir: dir, tls: config, silenceLimit: watchdog.Limit}
	for _, port := range []*int{&m.client, &m.quorum, &m.election} {
		*port, err = process.FreePort()
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

// configure writes the member's files. The peers are its "server." lines.
func (m *member) configure(in installation, t timing, peers []string, options ...string) error {
	data, file := fmt.Sprintf("data%d", m.id), fmt.Sprintf("zoo%d.cfg", m.id)
	settings := fmt.Sprintf(`dataDir=%s
secureClientPortAddress=%s
secureClientPort=%d
maxClientCnxns=0
%s
4lw.commands.whitelist=dump
%s
%s
`, data, loopbackIP, m.client, strings.Join(t.lines(""), "\n"), tlsSettings, strings.Join(peers, "\n"))
	args := append(javaOptions(m.dir, "warn"), options...)
	args = append(args, "-cp", in.classPath(), "org.apache.zookeeper.server.quorum.QuorumPeerMain", m.dir.Path(file))
	m.command = process.Command{Path: in.java, Args: args}
	return errors.Join(
		os.Mkdir(m.dir.Path(data), 0o700),
		m.dir.WriteFile(data+"/myid", []byte(strconv.Itoa(m.id))),
		m.dir.WriteFile(file, []byte(settings)),
	)
}

// start does nothing to a member that is up.
func (m *member) start() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process == nil {
		m.process, err = m.dir.Start(m.command)
	}
	return err
}

func (m *member) kill() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process != nil {
		m.process.Kill()
	}
	m.process, m.silence = nil, nil
}

// stall stops the member's process, or lets it go on.
func (m *member) stall(on bool) error {
	return m.ifUp(func(p *process.Process) error {
		m.stalled, m.silence = on, nil
		if on {
			return p.Signal(process.SIGSTOP)
		}
		return p.Signal(process.SIGCONT)
	})
}

// ifUp calls f with the member's process, under the lock, unless the member
// is meant to be down.
func (m *member) ifUp(f func(*process.Process) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process == nil {
		return nil
	}
	if err := f(m.process); err != nil {
		return fmt.Errorf("server %d: %w", m.id, err)
	}
	return nil
}

// check returns an error, with the member's log, if it has died or frozen.
func (m *member) check() error {
	return m.ifUp(func(p *process.Process) error {
		if m.frozen {
			return p.Explain(watchdog.Frozen(m.silenceLimit))
		}
		return p.Died()
	})
}

// dial connects to one of the member's ports. It does not wait for the member,
// which may be stalled: the first read or write makes the TLS handshake.
func (m *member) dial(port int) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", loopback(port), askLimit)
	if err != nil {
		return nil, err
	}
	return tls.Client(conn, m.tls), nil
}

// dump returns the member's answer to the four-letter word of that name, or as
// much of it as came in time. The word is also the member's heartbeat.
func (m *member) dump() string {
	answer, err := m.ask("dump")
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !os.IsTimeout(err) || m.stalled:
		m.silence = nil // a member with no leader may just hang up
	case m.silence == nil:
		m.silence = watchdog.After(m.silenceLimit)
	case m.silence.Passed():
		m.frozen = true
	}
	// The server may end with a reset, so the parser checks that nothing is missing.
	return string(answer)
}

func (m *member) ask(word string) ([]byte, error) {
	conn, err := m.dial(m.client)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(askLimit))
	if _, err := io.WriteString(conn, word); err != nil {
		return nil, err
	}
	return io.ReadAll(conn)
}

func (m *member) silent() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.silence != nil
}
