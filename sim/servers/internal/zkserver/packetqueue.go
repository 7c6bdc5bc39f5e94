package zkserver

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A packetQueue sends a connection's packets a moment apart. Replies that arrived
// together would wake several of a client's goroutines at once, and these would
// race to make their next requests.
type packetQueue struct {
	env driver.Env
	to  driver.End

	mu      sync.Mutex
	waiting []byte
	closing bool
	paused  bool // the scheduler will call resume
}

const packetGap = time.Microsecond

func (q *packetQueue) send(b []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, b...)
	q.sendNext()
}

func (q *packetQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closing = true
	q.sendNext()
}

func (q *packetQueue) resume() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.paused = false
	q.sendNext()
	return nil
}

// sendNext sends one packet and pauses or, if none is waiting, carries out a close.
func (q *packetQueue) sendNext() {
	if q.paused {
		return
	}
	n := firstPacket(q.waiting)
	_ = q.to.Send(q.waiting[:n])
	q.waiting = q.waiting[n:]
	if n > 0 {
		q.paused = true
		q.env.After(packetGap, q.resume)
	} else if q.closing {
		_ = q.to.Close()
	}
}

// firstPacket returns the size of the packet that b starts with, or all of b if
// it is the text that answers a four-letter word.
func firstPacket(b []byte) int {
	if len(b) < 4 {
		return len(b)
	}
	return int(min(4+int64(binary.BigEndian.Uint32(b)), int64(len(b))))
}
