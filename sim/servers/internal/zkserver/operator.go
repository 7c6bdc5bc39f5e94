package zkserver

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/trace"
)

// An operator deletes a node and all below it, as the shell's deleteall does. It is a
// client with a session of its own, which no access list shuts out. It tries until it has been answered.
type operator struct {
	server *simulated
	path   string
	// unanswered counts down the replies that the present try needs.
	unanswered int
}

const operatorTimeout = 30 * time.Second

// Remove implements driver.Inspector.
func (s *simulated) Remove(e trace.Entry) error {
	s.env.After(0, (&operator{server: s, path: e.Name}).try)
	return nil
}

func (o *operator) try() error {
	s := o.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished {
		return nil
	}
	if err := s.readTrees(); err != nil {
		return err
	}
	if s.leader == noLeader {
		s.env.After(electionInterval, o.try)
		return nil
	}
	requests := connectRequest(operatorTimeout)
	paths := o.subtree()
	for i, path := range paths {
		version := int32(anyVersion)
		arguments := binary.BigEndian.AppendUint32(appendString(nil, path), uint32(version))
		requests = appendRequest(requests, 1+i, opDelete, arguments)
	}
	requests = appendRequest(requests, 1+len(paths), opCloseSession, nil)
	o.unanswered = 1 + len(paths)
	c := s.newConn("", o)
	if err := s.step(command{kind: doOpenAsSuperuser, member: s.leader, conn: c.id}); err != nil {
		return err
	}
	return s.step(command{kind: doSend, conn: c.id, data: requests})
}

// subtree returns the paths to delete, with each child before its parent.
func (o *operator) subtree() (paths []string) {
	for _, e := range o.server.views[o.server.leader].entries {
		if strings.HasPrefix(e.Name+"/", o.path+"/") {
			paths = append(paths, e.Name)
		}
	}
	slices.Sort(paths)
	slices.Reverse(paths)
	return paths
}

func appendRequest(b []byte, xid int, op int32, arguments []byte) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(xid)), uint32(op))
	return appendString(b, string(header)+string(arguments))
}

// Send implements driver.End. A packetQueue gives it one reply at a time.
func (o *operator) Send(reply []byte) error {
	if len(reply) > 0 {
		o.unanswered--
	}
	return nil
}

// Close implements driver.End.
func (o *operator) Close() error {
	if o.unanswered > 0 {
		o.server.env.After(electionInterval, o.try)
	}
	return nil
}
