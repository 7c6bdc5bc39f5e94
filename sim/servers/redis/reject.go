package redis

import (
	"bytes"
	"errors"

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
	return c.step(b, func() error {
		return states[r.Mode].during(c.member, r, func() ([]byte, error) {
			err := c.write(b)
			return c.output, err
		})
	})
}

// during calls serve, which has the server run a request and returns its output, under the state's settings. It then puts them back.
func (s state) during(c commander, r *driver.Rejection, serve func() ([]byte, error)) error {
	before, err := readInfo(c, "errorstats")
	if err != nil {
		return err
	}
	previous, err := configure(c, s.settings)
	if err != nil {
		return err
	}
	output, err := serve()
	if err != nil {
		return err
	}
	_, restoreErr := configure(c, previous)
	after, err := readInfo(c, "errorstats")
	// The count has an error that a script swallowed. Before Redis 7 a script's error has another code.
	counted := after.field("errorstat_"+s.code) != before.field("errorstat_"+s.code)
	if counted || bytes.Contains(output, []byte("-"+s.code+" ")) {
		r.Report(s.code)
	}
	return errors.Join(restoreErr, err)
}
