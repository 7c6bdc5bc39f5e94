package sqlserver

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// linuxKeepAlive is what a socket has if its server only turns keep-alives on,
// as these servers do.
var linuxKeepAlive = driver.KeepAlive{Idle: 7200 * time.Second, Interval: 75 * time.Second, Count: 9}

// KeepAliveSettings describes a server whose clients can choose their own keep-alives.
type KeepAliveSettings struct {
	// Source is C to preload. It creates the file that LOCKSIM_KEEPALIVES names, and
	// appends a keepAliveRecord whenever the server sets an option of a connection.
	Source string
	// Idle selects the session's idle time, in seconds.
	Idle string
	// Names finds the settings' names in what a client sends.
	Names *regexp.Regexp
}

const keepAliveFile = "keepalives"

// A keepAliveRecord has a session's options, in setsockopt's units.
type keepAliveRecord struct{ Session, Idle, Interval, Count, UserTimeout int32 }

// keepAlives follows the options that a server sets. It is safe for concurrent use.
// If it is nil, every session has Linux's defaults.
type keepAlives struct {
	mu     sync.Mutex
	file   *os.File
	offset int64
	chosen map[int64]driver.KeepAlive // by session
}

// preloadKeepAlives arranges for a server on the wall clock to show the options
// that it sets. That clock needs no compiler otherwise, so the server starts even
// if this fails, and checkRequest stops the clients that it matters to.
func (in *instance) preloadKeepAlives() {
	if in.KeepAlives == nil {
		return
	}
	preload, err := in.dir.Preload(in.Program.Server, in.KeepAlives.Source)
	if err != nil {
		in.keepAlivesErr = err
		return
	}
	in.env = []string{preload}
}

// followKeepAlives opens the file that the shim has made, if the running server
// has loaded the shim.
func (in *instance) followKeepAlives() error {
	if in.KeepAlives == nil || in.keepAlivesErr != nil {
		return nil
	}
	var idle int
	if err := in.admin.QueryRow(in.KeepAlives.Idle).Scan(&idle); err != nil {
		return in.explain(err)
	}
	if time.Duration(idle)*time.Second != linuxKeepAlive.Idle {
		in.keepAlivesErr = fmt.Errorf("%s did not load locksim's library", in.program)
		return nil
	}
	file, err := os.Open(in.dir.Path(keepAliveFile))
	if err != nil {
		return err
	}
	in.keepAlives = &keepAlives{file: file, chosen: map[int64]driver.KeepAlive{}}
	return nil
}

// readNew reads what the server has set since the last call.
func (k *keepAlives) readNew() error {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		var r keepAliveRecord
		size := int64(binary.Size(r))
		err := binary.Read(io.NewSectionReader(k.file, k.offset, size), binary.NativeEndian, &r)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		k.offset += size
		k.chosen[int64(r.Session)] = driver.KeepAlive{
			Idle:        time.Duration(r.Idle) * time.Second,
			Interval:    time.Duration(r.Interval) * time.Second,
			Count:       int(r.Count),
			UserTimeout: time.Duration(r.UserTimeout) * time.Millisecond,
		}
	}
}

// apply gives a session's connection the options that were set since the last call.
func (k *keepAlives) apply(session sessionID, client driver.Socket) {
	if k == nil || !session.known {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	options, changed := k.chosen[session.id]
	if changed {
		delete(k.chosen, session.id)
		client.SetKeepAlive(options)
	}
}

// reset drops the options of earlier sessions, whose ids may be given out again.
func (k *keepAlives) reset() error {
	if k == nil {
		return nil
	}
	err := k.readNew()
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.chosen)
	return err
}

func (k *keepAlives) close() {
	if k != nil {
		_ = k.file.Close()
	}
}

// socketOf returns a new connection with the keep-alives that it starts with.
func socketOf(client driver.End) driver.Socket {
	socket := client.(driver.Socket)
	socket.SetKeepAlive(linuxKeepAlive)
	return socket
}

// checkRequest fails if a client names a keep-alive setting that would have no
// effect, since the verdicts would then be those of some other lock.
func (in *instance) checkRequest(b []byte) error {
	if in.keepAlivesErr == nil {
		return nil
	}
	name := in.KeepAlives.Names.Find(b)
	if name == nil {
		return nil
	}
	// A *driver.MissingError would tell callers that the server cannot run at all.
	cause := in.keepAlivesErr.Error()
	missing, ok := errors.AsType[*driver.MissingError](in.keepAlivesErr)
	if ok {
		cause = missing.Cause
	}
	return fmt.Errorf("the client uses %s, which takes effect only on Linux with a C compiler: %s", name, cause)
}
