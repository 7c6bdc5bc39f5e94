package zkserver

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/child"
)

// askLimit bounds a four-letter word, so that a stalled member counts as silent.
const askLimit = 500 * time.Millisecond

// A member is one stock server, alone or in an ensemble.
type member struct {
	id                       int // from 1
	client, quorum, election int // its ports
	dir                      *child.Dir
	command                  child.Command

	mu      sync.Mutex
	process *child.Process // nil while it is meant to be down
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func newMember(id int, dir *child.Dir) (m *member, err error) {
	m = &member{id: id, dir: dir}
	for _, port := range []*int{&m.client, &m.quorum, &m.election} {
		if *port, err = child.FreePort(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// configure writes the member's files. The peers are its "server." lines.
func (m *member) configure(in installation, peers []string, options ...string) error {
	data, file := fmt.Sprintf("data%d", m.id), fmt.Sprintf("zoo%d.cfg", m.id)
	settings := fmt.Sprintf(`dataDir=%s
clientPortAddress=127.0.0.1
clientPort=%d
maxClientCnxns=0
tickTime=%d
syncLimit=%d
initLimit=%d
4lw.commands.whitelist=dump
%s
`, data, m.client, tick.Milliseconds(), syncTicks, initTicks, strings.Join(peers, "\n"))
	args := append(javaOptions(m.dir, "warn"), options...)
	args = append(args, "-cp", in.classPath(), "org.apache.zookeeper.server.quorum.QuorumPeerMain", m.dir.Path(file))
	m.command = child.Command{Path: in.java, Args: args}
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
	m.process = nil
}

// ifUp returns what f makes of the member's process, unless it is meant to be down.
func (m *member) ifUp(f func(*child.Process) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process == nil {
		return nil
	}
	if err := f(m.process); err != nil {
		return fmt.Errorf("%s server %d: %w", name, m.id, err)
	}
	return nil
}

// dump returns the member's answer to the four-letter word of that name, or ""
// if it gives none in time.
func (m *member) dump() string {
	conn, err := net.DialTimeout("tcp", loopback(m.client), askLimit)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(askLimit))
	_, _ = io.WriteString(conn, "dump")
	// The server may end with a reset, so the parser checks that nothing is missing.
	answer, _ := io.ReadAll(conn)
	return string(answer)
}
