package driver

import (
	"errors"
	"fmt"
	"os"
)

// ErrRefused is what Accept returns to turn a connection away.
var ErrRefused = errors.New("connection refused")

// A MissingError says that a server cannot run on this machine.
type MissingError struct {
	Server  string // the driver's name
	Cause   string // such as "redis-server is not installed"
	Install string // a command or a sentence that mends it
	// Named says that the user chose the server, by its environment variable.
	// Refused says that it is there, and is of a kind or a release that cannot be used.
	Named, Refused bool
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not available: %s. To get it: %s", e.Server, e.Cause, e.Install)
}

// A DiedError says that a server has died, though no fault killed it. The driver
// reports it once and then starts another server, so a caller that tries again
// after other errors must stop at this one.
type DiedError struct {
	Cause string // how it ended, and the end of its log
}

func (e *DiedError) Error() string { return e.Cause }

// Skippable reports whether err is a missing server for which a test may be
// skipped: nobody named the server, and this is not CI.
func Skippable(err error) bool {
	missing, ok := errors.AsType[*MissingError](err)
	return ok && !missing.Named && os.Getenv("CI") == ""
}
