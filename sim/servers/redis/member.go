package redis

import (
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// A member is one case's use of an instance.
type member struct {
	*instance
	entry  *process.Entry[*instance] // held from Begin to Finish
	server *server

	relays []driver.End // its connections on the wall clock

	// The rest is for simulated time.
	conns         []*conn
	origin        time.Time     // the wall clock less elapsed time, which a jump moves
	now           time.Time     // the wall clock that the process sees
	earliest      time.Time     // the least that now has been
	cronTime      time.Duration // the monotonic clock that the process sees
	status        info          // as of the last step in which a client may have waited
	notifications bool          // a client may have turned keyspace notifications on
	leases        []lease       // as of the last sweep, soonest first
	wakeAt        time.Duration // when a timer will next call wake; zero for never
	snapshot      snapshot      // its keys, if the case inspects them
}

func (m *member) begin(env driver.Env) error {
	if m.wallClock {
		go m.monitor(m.server.done)
	} else {
		m.clock.NewCase()
		m.setClock(env.Now())
		m.origin = m.now.Add(-env.Elapsed())
	}
	return m.reset()
}

func (m *member) up() bool { return m.running != nil }

func (m *member) accept(client driver.End) (driver.End, error) {
	keepAlive, err := m.keepAlive()
	if err != nil {
		return nil, err
	}
	client.(driver.Socket).SetKeepAlive(keepAlive)
	socket, err := m.dial()
	if err != nil {
		return nil, err
	}
	end, err := m.adopt(socket, client)
	if err == nil && !m.wallClock {
		err = m.awaitQuiet()
	}
	return end, err
}

// adopt joins one of the process's sockets to the simulated network.
func (m *member) adopt(socket *process.Socket, peer driver.End) (driver.End, error) {
	if !m.wallClock {
		c := &conn{member: m, socket: socket, peer: peer}
		m.conns = append(m.conns, c)
		return c, nil
	}
	stream, err := socket.Conn()
	if err != nil {
		return nil, err
	}
	end := driver.Relay(stream, peer)
	m.relays = append(m.relays, end)
	return wallClockConn{end, m}, nil
}

// wallClockConn notices, on the wall clock, a client that alters the server.
type wallClockConn struct {
	driver.End
	member *member
}

func (w wallClockConn) Send(b []byte) error {
	if hintsIn(b)&alters != 0 {
		_ = w.member.server.locked(func() error { w.member.altered = true; return nil })
	}
	return w.End.Send(b)
}

// closeConns closes every connection, and with closePeers their other ends too.
func (m *member) closeConns(closePeers bool) {
	for _, r := range m.relays {
		_ = r.Close() // which tells the peer
	}
	for _, c := range m.conns {
		_ = c.socket.Close()
		if closePeers && !c.closed {
			_ = c.peer.Close()
		}
		c.closed = true
	}
	m.relays, m.conns = nil, nil
}

// stop kills the process, which keeps its data only if it is durable.
func (m *member) stop(forget bool) error {
	if m.up() {
		if err := m.beforeKill(); err != nil {
			return err
		}
		m.closeConns(true)
		m.kill()
		m.status, m.notifications, m.leases = "", false, nil
	}
	if forget || !m.durable {
		return m.clearData()
	}
	return nil
}

// beforeKill keeps a kill from hiding that the server had already died, and lets
// it log the expiries that are due.
func (m *member) beforeKill() error {
	if m.wallClock {
		_, err := m.do("PING")
		return err
	}
	if err := m.advance(); err != nil {
		return err
	}
	return m.sweep()
}

// resume starts the process if it is down, and brings it to the present.
func (m *member) resume() error {
	if err := m.advance(); err != nil {
		return err
	}
	if m.up() {
		return nil
	}
	return m.start()
}
