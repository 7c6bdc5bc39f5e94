package pool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// errFrozen is the error of a case whose worker neither answered nor died.
var errFrozen = errors.New("a worker froze")

// A worker writes a heartbeat to its standard error at every tick, whatever its
// case is doing. The parent counts its own ticks and not elapsed time, so a
// worker that was suspended along with it is not taken for a frozen one.
const (
	tick      = 250 * time.Millisecond
	heartbeat = "\x00"

	frozenTicks   = 60 // of silence, before a case is given up
	stoppingTicks = 8  // of silence, before a worker that was told to stop is killed
)

var beating sync.Once

// StartHeartbeats tells a worker's parent from now on that the worker is alive. One that has much to do before Serve calls it first.
func StartHeartbeats() { beating.Do(func() { go sendHeartbeats(os.Stderr) }) }

// sendHeartbeats writes heartbeats for as long as somebody reads them.
func sendHeartbeats(to io.Writer) {
	for range time.Tick(tick) {
		if _, err := io.WriteString(to, heartbeat); err != nil {
			return
		}
	}
}

// A heartbeatMonitor takes a worker's standard error, and passes on all but the heartbeats.
type heartbeatMonitor struct {
	stderr io.Writer
	heard  atomic.Bool // since the last tick
}

func (m *heartbeatMonitor) Write(b []byte) (int, error) {
	m.heard.Store(true)
	_, err := m.stderr.Write(bytes.ReplaceAll(b, []byte(heartbeat), nil))
	return len(b), err
}

// await waits until done is closed or ctx ends. It reports false if the worker
// is first silent for limit ticks in a row.
func (m *heartbeatMonitor) await(ctx context.Context, done <-chan struct{}, limit int) (alive bool) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for silent := 0; silent < limit; {
		select {
		case <-done:
			return true
		case <-ctx.Done():
			return true
		case <-ticker.C:
		}
		silent++
		if m.heard.Swap(false) {
			silent = 0
		}
	}
	return false
}
