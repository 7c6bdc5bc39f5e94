package redis

import (
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/seam"
)

// stockKeepAlive is the default of tcp-keepalive, in seconds.
const stockKeepAlive = 300

// keepAlive returns the options that Redis would give a new TCP connection. The
// one that it really has is a unix socket.
func (m *member) keepAlive() (seam.KeepAlive, error) {
	seconds := stockKeepAlive
	if m.altered {
		reply, err := m.do("CONFIG", "GET", "tcp-keepalive")
		if err != nil {
			return seam.KeepAlive{}, err
		}
		if seconds, err = strconv.Atoi(reply[len(reply)-1]); err != nil {
			return seam.KeepAlive{}, err
		}
	}
	const probes = 3
	return seam.KeepAlive{
		Idle: time.Duration(seconds) * time.Second, Interval: time.Duration(max(1, seconds/probes)) * time.Second, Count: probes,
	}, nil
}
