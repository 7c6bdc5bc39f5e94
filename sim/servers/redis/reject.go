package redis

import (
	"bytes"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A state is the settings under which Redis says no, and the code of its error.
type state struct {
	code     string
	settings [][2]string
}

var states = map[string]state{
	driver.ReadOnly:    {"NOREPLICAS", [][2]string{{"min-replicas-max-lag", "10"}, {"min-replicas-to-write", "100"}}},
	driver.OutOfMemory: {"OOM", [][2]string{{"maxmemory-policy", "noeviction"}, {"maxmemory", "1"}}},
}

// Reject implements driver.Rejecter.
func (c *conn) Reject(b []byte, r *driver.Rejection) error {
	if r.Mode == driver.Busy {
		return c.rejectAsBusy(b, r)
	}
	return c.step(b, func() error { return c.writeIn(states[r.Mode], b, r) })
}

// writeIn has the server run a request under a state's settings, which it then puts back.
func (c *conn) writeIn(s state, b []byte, r *driver.Rejection) error {
	m := c.member
	before, err := m.info("errorstats")
	if err != nil {
		return err
	}
	previous, err := m.configure(s.settings)
	if err != nil {
		return err
	}
	if err := c.write(b); err != nil {
		return err
	}
	_, restoreErr := m.configure(previous)
	after, err := m.info("errorstats")
	// The count has an error that a script swallowed. Before Redis 7 a script's error has another code.
	counted := after.field("errorstat_"+s.code) != before.field("errorstat_"+s.code)
	if counted || bytes.Contains(c.output, []byte("-"+s.code+" ")) {
		r.Report(s.code)
	}
	return errors.Join(restoreErr, err)
}

// configure changes settings, and returns the changes that undo that.
func (m *member) configure(settings [][2]string) (undo [][2]string, err error) {
	for _, setting := range settings {
		old, err := m.do("CONFIG", "GET", setting[0])
		if err != nil {
			return nil, err
		}
		if _, err := m.do("CONFIG", "SET", setting[0], setting[1]); err != nil {
			return nil, err
		}
		undo = slices.Insert(undo, 0, [2]string(old))
	}
	return undo, nil
}
