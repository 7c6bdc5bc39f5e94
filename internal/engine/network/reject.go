package network

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A Reject returns the Rejection for a request that is arriving, or nil to have it served.
type Reject func() *driver.Rejection

// A rejectWindow marks the requests that leave on a link before some time.
type rejectWindow struct {
	reject Reject
	until  time.Duration
}

// Reject marks each request that leaves before the given time. The far end must be a driver.Rejecter.
func (l *Link) Reject(reject Reject, until time.Duration) {
	l.rejects = append(l.rejects, rejectWindow{reject, until})
}

// Reject is for use in Link.OnRequest. It marks that request, whenever it leaves.
func (c *Conn) Reject(reject Reject) { c.nextReject = reject }

// takeReject returns the mark of the request that is leaving, or nil. Of two that overlap, the later counts.
func (c *Conn) takeReject() Reject {
	l, reject := c.link, c.nextReject
	c.nextReject = nil
	l.rejects = slices.DeleteFunc(l.rejects, func(w rejectWindow) bool { return w.until <= l.net.loop.Now() })
	if reject == nil && len(l.rejects) > 0 {
		return l.rejects[len(l.rejects)-1].reject
	}
	return reject
}

// handOver gives the far end a request that has arrived.
func (c *Conn) handOver(p packet) error {
	if p.reject != nil {
		rejection := p.reject()
		if rejection != nil {
			return c.far.(driver.Rejecter).Reject(p.data, rejection)
		}
	}
	return c.far.Send(p.data)
}
