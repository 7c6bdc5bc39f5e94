package sqlserver

import "github.com/locksim/locksim/internal/engine/driver"

// A Filter stands between one client and the server on simulated time, and sees all their traffic.
// It rejects a statement by sending the server a stand-in that fails as that statement would.
type Filter interface {
	// Request returns what the server is to get in place of b. That is b itself if r is nil.
	// It keeps neither slice.
	Request(b []byte, r *driver.Rejection) []byte
	// Reply returns what the client is to get in place of b, and reports each stand-in's error to its Rejection.
	Reply(b []byte) []byte
}

// Reject implements driver.Rejecter. A nil r rejects nothing.
func (c *session) Reject(b []byte, r *driver.Rejection) error {
	return c.server.step(func() error {
		c.conn.Send(c.filter.Request(b, r))
		return nil
	})
}
