package redis

import (
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// defaultKeepAlive is the default of tcp-keepalive, in seconds.
const defaultKeepAlive = 300

// keepAlive returns the options that Redis would give a new TCP connection. The
// one that it really has is a unix socket.
func (m *member) keepAlive() (driver.KeepAlive, error) {
	seconds := defaultKeepAlive
	if m.altered || strings.Contains(m.settings, "tcp-keepalive") {
		reply, err := m.do("CONFIG", "GET", "tcp-keepalive")
		if err != nil {
			return driver.KeepAlive{}, err
		}
		seconds, err = strconv.Atoi(reply[len(reply)-1])
		if err != nil {
			return driver.KeepAlive{}, err
		}
	}
	const probes = 3
	return driver.KeepAlive{
		Idle: time.Duration(seconds) * time.Second, Interval: time.Duration(max(1, seconds/probes)) * time.Second, Count: probes,
	}, nil
}
