package redis

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// cronsPerAck is how many rounds of housekeeping a replica does between reports
// of its progress.
const cronsPerAck = 10

// A link joins a replica to its primary. We stand in the middle, with a socket
// to each.
type link struct {
	server               *server
	primary, replica     *member
	upstream, downstream *process.Socket
	// port is where the replica dials. It stays ours until replication stops,
	// or a replica that redialled could take another user's commands.
	port *process.Listener
}

// replicate makes the other member a copy of the primary. The copying takes no
// simulated time; what the primary does from then on crosses the network.
func (s *server) replicate() (err error) {
	l := &link{server: s, primary: s.members[s.primary], replica: s.members[1-s.primary]}
	l.upstream, err = l.primary.dial()
	if err != nil {
		return err
	}
	l.port, err = process.Listen()
	if err != nil {
		return errors.Join(err, l.upstream.Close())
	}
	s.link = l
	l.downstream, err = l.replica.acceptReplica(l.port)
	if err == nil {
		err = l.synchronise()
	}
	if err != nil {
		l.primary.altered, l.replica.altered = true, true
		return errors.Join(fmt.Errorf("starting the Redis replica: %w", err), l.upstream.Close())
	}
	return l.route()
}

// synchronise passes bytes both ways until the replica has caught up.
func (l *link) synchronise() error {
	for deadline := watchdog.After(l.replica.silenceLimit); !deadline.Passed(); {
		// The primary notices in its housekeeping that its snapshot is written.
		if err := errors.Join(l.primary.runCron(), l.replica.runCron(), l.forwardBoth()); err != nil {
			return err
		}
		done, err := l.caughtUp()
		if err != nil {
			return err
		}
		if done {
			return l.acknowledge()
		}
		if _, err := process.Readable([]*process.Socket{l.upstream, l.downstream}, time.Millisecond); err != nil {
			return err
		}
	}
	return l.replica.explain(fmt.Errorf("it did not catch up in %v", l.replica.silenceLimit))
}

func (l *link) forwardBoth() error {
	return errors.Join(l.primary.explain(forward(l.upstream, l.downstream)), l.replica.explain(forward(l.downstream, l.upstream)))
}

func forward(from, to *process.Socket) error {
	b, err := from.Drain(nil)
	if err == nil && len(b) > 0 {
		_, err = to.Write(b)
	}
	return err
}

func (l *link) caughtUp() (bool, error) {
	primary, primaryErr := l.primary.info("replication")
	replica, replicaErr := l.replica.info("replication")
	disk, diskErr := l.replica.info("persistence")
	done := strings.Contains(primary.field("slave0"), "state=online") &&
		replica.field("master_link_status") == "up" &&
		replica.field("slave_repl_offset") == primary.field("master_repl_offset") &&
		!disk.positive("aof_rewrite_in_progress") && !disk.positive("aof_rewrite_scheduled")
	return done, errors.Join(primaryErr, replicaErr, diskErr)
}

// acknowledge has the replica report that it has everything, so that WAIT does
// not depend on whether it happened to do so already.
func (l *link) acknowledge() error {
	if l.replica.wallClock {
		return nil
	}
	for range cronsPerAck {
		if err := l.replica.runCron(); err != nil {
			return err
		}
	}
	return errors.Join(l.forwardBoth(), l.primary.awaitQuiet())
}

// route hands both sockets over to the simulated network.
func (l *link) route() (err error) {
	s := l.server
	toPrimary, toReplica := &gate{link: l}, &gate{link: l}
	wire := s.env.Connect(s.primary, 1-s.primary, toPrimary, func(back driver.End) (driver.End, error) {
		return toReplica, s.locked(func() (err error) {
			if s.link == l {
				toReplica.to, err = l.replica.adopt(l.downstream, back)
			}
			return err
		})
	})
	toPrimary.to, err = l.primary.adopt(l.upstream, wire)
	return err
}

// stopReplication ends replication, and whatever was in flight is lost. Only the replica
// is told, since it would otherwise go on dialling a port that we have given up.
func (s *server) stopReplication() error {
	l := s.link
	if l == nil {
		return nil
	}
	s.link = nil
	_, err := l.replica.do("REPLICAOF", "NO", "ONE")
	l.replica.closeConns(false)
	_ = l.port.Close()
	if l.downstream != nil {
		_ = l.downstream.Close()
	}
	return err
}

// A gate passes one direction of a link's traffic until replication stops.
type gate struct {
	link *link
	to   driver.End
}

func (g *gate) Send(b []byte) error {
	to := g.target()
	if to != nil {
		return to.Send(b)
	}
	return nil
}

func (g *gate) Close() error {
	to := g.target()
	if to != nil {
		return to.Close()
	}
	return nil
}

func (g *gate) target() driver.End {
	s := g.link.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != g.link {
		return nil
	}
	return g.to
}
