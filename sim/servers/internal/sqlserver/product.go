// Package sqlserver runs a SQL server that gives each connection a process or a
// thread of its own, as PostgreSQL, MySQL and MariaDB do, on either clock.
package sqlserver

import (
	sqldriver "database/sql/driver"
	"io"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
)

// The names of a server's data, and of what Family.SettingsFile returns, inside its process.Dir.
const (
	DataFolder   = "data"
	SettingsFile = "settings"
)

// A Family is the products that one driver stands for. It has what is known before one of them has been found.
type Family struct {
	// Program is the server's own. Its Server is the driver's name.
	Program process.Program
	// Identify turns the output of --version into a product, and its name and release.
	Identify func(version string) (*Product, string, error)

	// ReadSettings turns a user's file into a driver.Deployment's Config. The server gets that in one of two ways:
	// SettingsFile makes a file of it, for the server's start, or Configure makes statements of it, which follow each Reset.
	// Neither may change how the superuser's sessions behave.
	ReadSettings func(config string) (string, error)
	SettingsFile func(config string) string
	Configure    func(config string) []string

	// SessionAdvice and TransactionAdvice are those of driver.Traits.
	SessionAdvice, TransactionAdvice string
	// NewDecoder is that of driver.Decoding.
	NewDecoder func() trace.Decoder
}

// A Product is what differs between two kinds of server.
type Product struct {
	// Users has those who may run the server if we are root, as for process.NewDir.
	Users []string
	// Install returns the command that fills DataFolder.
	Install func(program string, dir *process.Dir) (process.Command, error)
	// Command starts the server, which listens on the file Socket in dir alone.
	Command func(program string, dir *process.Dir) process.Command
	Socket  string
	// Calibrates says that the server times its clocks as it starts, which takes
	// it much longer if they stand still.
	Calibrates bool
	// Shim is the server's own part of the shim, if it has one, which follows turns.c.
	Shim string
	// NeedsBackgroundTimer says that some of the clients' timeouts are kept by a thread that the Shim must recognise.
	NeedsBackgroundTimer bool
	// Admin connects as the superuser.
	Admin func(dial sqlnode.Dialer) sqldriver.Connector

	// Setup makes the clients' account. Reset gives the account an empty database,
	// whatever it did before. Maintain is upkeep, which runs once in maintainEvery cases.
	Setup, Reset, Maintain []string
	// Evict ends the clients' sessions.
	Evict string
	// Flush writes out what the server would otherwise write at a moment of its
	// own choosing, so that what a kill leaves is the same each time.
	Flush string
	// Clock selects the time in whole Unix seconds, and Sleep waits for %d seconds.
	Clock, Sleep string

	// KeepAlives is nil if a client cannot choose its connection's keep-alives.
	KeepAlives *KeepAliveSettings

	// SessionID finds the session's id in what the server has sent so far.
	SessionID func(output []byte) (int64, bool)
	// IsDisconnect reports whether b, from either side, may announce the session's end.
	IsDisconnect func(b []byte) bool

	// NewFilter returns the Filter of one connection. It knows the modes busy and serialization.
	NewFilter func() Filter

	// Observe logs in as the superuser on a new connection.
	Observe func(conn io.ReadWriter) (Observer, error)
	// Script returns all that the superuser sends to log in, run one statement and leave.
	Script func(statement string) []byte
}
