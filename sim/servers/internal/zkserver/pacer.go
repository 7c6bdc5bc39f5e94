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

func (p *packetQueue) send(b []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, b...)
	p.sendNext()
}

func (p *packetQueue) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closing = true
	p.sendNext()
}

func (p *packetQueue) resume() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = false
	p.sendNext()
	return nil
}

func (p *packetQueue) sendNext() {
	if p.paused {
		return
	}
	n := firstPacket(p.waiting)
	_ = p.to.Send(p.waiting[:n])
	if p.waiting = p.waiting[n:]; n > 0 {
		p.paused = true
		p.env.After(packetGap, p.resume)
	} else if p.closing {
		_ = p.to.Close()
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
