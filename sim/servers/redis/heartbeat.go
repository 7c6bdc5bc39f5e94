package redis

import (
	"errors"
	"io"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// monitor ends the case if the member's process dies or freezes, until done is
// closed. It is for the wall clock, where no barrier would notice.
func (m *member) monitor(done <-chan struct{}) {
	ticker := time.NewTicker(watchdog.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		pinged, err := m.heartbeat()
		if err != nil {
			m.server.env.Fail(err)
			pinged.Kill() // the scheduler may be waiting to write to it
			return
		}
	}
}

// heartbeat pings the member's process, if it is up. It waits for the answer
// without the server's lock, so that the case goes on meanwhile.
func (m *member) heartbeat() (pinged *process.Process, err error) {
	var socket *process.Socket
	err = m.server.locked(func() (err error) {
		if m.up() {
			pinged = m.running
			socket, err = m.dial()
		}
		return err
	})
	if socket == nil {
		return pinged, err
	}
	pingErr := ping(socket, m.silenceLimit)
	return pinged, m.server.locked(func() error {
		if m.running != pinged {
			return nil // a fault has killed it
		}
		return m.explain(pingErr)
	})
}

// ping takes any answer, even a refusal, for a sign of life. It closes the socket.
func ping(socket *process.Socket, limit time.Duration) error {
	stream := watchdog.NewStream(socket)
	stream.Limit = limit
	defer stream.Close()
	_, err := io.WriteString(stream, "PING\r\n")
	if err == nil {
		_, err = stream.Read(make([]byte, 1))
	}
	if errors.Is(err, io.EOF) {
		return nil // a client may have closed everybody's connection; if it died, the next dial fails
	}
	return err
}
