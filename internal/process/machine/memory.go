package machine

import (
	"bytes"
	"cmp"
	"net/netip"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A memory is the file that ../shim/machine.c maps. We touch it only while the process is quiet.
type memory struct {
	random    atomic.Uint64
	made      uint32 // how many sockets
	mayListen uint32
	hostname  [64]byte
	listener  [104]byte
	lookedUp  [256]byte
	sockets   [1 << 14]socketEntry
}

// A socketEntry is what we and the process know of one of its sockets.
type socketEntry struct {
	state, errno                                  atomic.Int32
	ip                                            [4]byte
	port                                          int32
	keepAlive, idle, interval, count, userTimeout int32
	_                                             [4]int32 // options that only the shim needs
}

// These are as in ../shim/sockets.c.
const (
	connected  = 2
	listening  = 4
	fillerSize = 20 << 10
)

// entry returns that of the socket which is bound to a name, or nil if it is not one of the shim's.
func (m *memory) entry(name string) *socketEntry {
	number, err := strconv.ParseUint(name[strings.LastIndexByte(name, ':')+1:], 10, 32)
	if err != nil {
		return nil
	}
	return &m.sockets[number%uint64(len(m.sockets))]
}

// listenerOn returns the number of the socket that listens on a port, or -1.
func (m *memory) listenerOn(port int) int {
	for number := range min(int(m.made)+1, len(m.sockets)) {
		if m.sockets[number].state.Load() == listening && int(m.sockets[number].port) == port {
			return number
		}
	}
	return -1
}

// takeLookUp returns the latest name that the process has tried to look up since the last call, if any.
func (m *memory) takeLookUp() string {
	name, _, _ := bytes.Cut(m.lookedUp[:], []byte{0})
	taken := string(name)
	m.lookedUp[0] = 0
	return taken
}

func (e *socketEntry) address() string {
	return netip.AddrPortFrom(netip.AddrFrom4(e.ip), uint16(e.port)).String()
}

// options are those that the process has set on the socket.
func (e *socketEntry) options() driver.KeepAlive {
	const defaultIdle = 7200 // tcp_keepalive_time
	options := driver.KeepAlive{UserTimeout: time.Duration(e.userTimeout) * time.Millisecond}
	if e.keepAlive != 0 {
		options.Idle = time.Duration(cmp.Or(e.idle, defaultIdle)) * time.Second
		options.Interval, options.Count = time.Duration(e.interval)*time.Second, int(e.count)
	}
	return options
}
