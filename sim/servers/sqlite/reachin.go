package sqlite

// This file holds all that depends on how modernc.org/sqlite is built inside.
// proof.go checks each assumption before any case relies on it.

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// unixEpoch is 1970 in SQLite's unit of time, milliseconds of Julian days.
const unixEpoch = 210_866_760_000_000

// A fileSystem is a copy of SQLite's memdb VFS that tells our time and never
// sleeps. SQLite asks the VFS for 'now', so this reaches every date function.
type fileSystem struct {
	name  string
	now   func() time.Time
	slept atomic.Bool
	vfs   uintptr // a sqlite3_vfs in SQLite's own heap
}

var (
	fileSystems sync.Map // by vfs
	lastSystem  atomic.Int64
)

// findMemdb returns SQLite's own memdb VFS, which is never freed.
func findMemdb() (*sqlite3.Tsqlite3_vfs, error) {
	tls := libc.NewTLS()
	defer tls.Close()
	name, err := libc.CString("memdb")
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(tls, name)
	memdb := sqlite3.Xsqlite3_vfs_find(tls, name)
	if memdb == 0 {
		return nil, errors.New("it has no memdb VFS")
	}
	return at[sqlite3.Tsqlite3_vfs](memdb), nil
}

func newFileSystem(now func() time.Time) (*fileSystem, error) {
	memdb, err := findMemdb()
	if err != nil {
		return nil, err
	}
	tls := libc.NewTLS()
	defer tls.Close()
	f := &fileSystem{name: fmt.Sprint("locksim-", lastSystem.Add(1)), now: now}
	name, err := libc.CString(f.name)
	if err != nil {
		return nil, err
	}
	f.vfs = sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(sqlite3.Tsqlite3_vfs{})))
	if f.vfs == 0 {
		libc.Xfree(tls, name)
		return nil, errors.New("SQLite is out of memory")
	}
	vfs := at[sqlite3.Tsqlite3_vfs](f.vfs)
	*vfs = *memdb
	vfs.FzName, vfs.FxCurrentTimeInt64, vfs.FxSleep = name, address(currentTime), address(noteSleep)
	fileSystems.Store(f.vfs, f)
	sqlite3.Xsqlite3_vfs_register(tls, f.vfs, 0) // fails only if finding memdb would have
	return f, nil
}

// A connection is what we use of modernc's.
type connection interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

// open connects to the file system's one database. The slash in its name makes
// connections share it.
func (f *fileSystem) open() (connection, error) {
	conn, err := new(sqlite.Driver).Open(fmt.Sprintf("file:/%s?vfs=%[1]s", f.name))
	if err != nil {
		return nil, fmt.Errorf("opening SQLite: %w", err)
	}
	db, ok := conn.(connection)
	if !ok {
		return nil, errors.Join(fmt.Errorf("a %T cannot run a statement directly", conn), conn.Close())
	}
	return db, nil
}

// transactionState returns SQLITE_TXN_NONE, SQLITE_TXN_READ or SQLITE_TXN_WRITE, or -1 if it cannot find the connection's handle.
func transactionState(db connection) int32 {
	fields := reflect.Indirect(reflect.ValueOf(db))
	if fields.Kind() != reflect.Struct || fields.FieldByName("db").Kind() != reflect.Uintptr {
		return -1
	}
	tls := libc.NewTLS()
	defer tls.Close()
	main, err := libc.CString("main")
	if err != nil {
		return -1
	}
	defer libc.Xfree(tls, main)
	return sqlite3.Xsqlite3_txn_state(tls, uintptr(fields.FieldByName("db").Uint()), main)
}

// wantedToSleep reports whether SQLite has tried to wait.
func (f *fileSystem) wantedToSleep() bool { return f.slept.Load() }

// forgetSleep undoes that, for a wait that could not have ended otherwise.
func (f *fileSystem) forgetSleep() { f.slept.Store(false) }

// close must follow the closing of every connection.
func (f *fileSystem) close() {
	tls := libc.NewTLS()
	defer tls.Close()
	sqlite3.Xsqlite3_vfs_unregister(tls, f.vfs)
	fileSystems.Delete(f.vfs)
	libc.Xfree(tls, at[sqlite3.Tsqlite3_vfs](f.vfs).FzName)
	sqlite3.Xsqlite3_free(tls, f.vfs)
}

func systemAt(vfs uintptr) *fileSystem {
	f, _ := fileSystems.Load(vfs)
	return f.(*fileSystem)
}

func currentTime(_ *libc.TLS, vfs, out uintptr) int32 {
	*at[int64](out) = unixEpoch + systemAt(vfs).now().UnixMilli()
	return sqlite3.SQLITE_OK
}

func noteSleep(_ *libc.TLS, vfs uintptr, microseconds int32) int32 {
	systemAt(vfs).slept.Store(true)
	return microseconds
}

// at views memory that SQLite allocated, which Go's collector does not move.
func at[T any](p uintptr) *T { return *(**T)(unsafe.Pointer(&p)) }

// address turns a top-level function into a function pointer of the translated C,
// which is a Go func value held in a uintptr.
func address[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// errorFields has the layout of sqlite.Error, which has no constructor.
type errorFields struct {
	message string
	code    int
}

// castError returns an E that is made of errorFields.
func castError[E any](message string, code int) *E {
	return (*E)(unsafe.Pointer(&errorFields{message, code}))
}

// newError rebuilds the error that callers of modernc's own driver would examine.
func newError(message string, code int) *sqlite.Error { return castError[sqlite.Error](message, code) }
