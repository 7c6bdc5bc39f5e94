package sqlite

// This file holds all that depends on how modernc.org/sqlite is built inside.

import (
	"errors"
	"fmt"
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

func newFileSystem(now func() time.Time) (*fileSystem, error) {
	tls := libc.NewTLS()
	defer tls.Close()
	memdbName, err := libc.CString("memdb")
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(tls, memdbName)
	memdb := sqlite3.Xsqlite3_vfs_find(tls, memdbName)
	if memdb == 0 {
		return nil, errors.New("this build of SQLite has no memdb VFS")
	}
	f := &fileSystem{name: fmt.Sprint("locksim-", lastSystem.Add(1)), now: now}
	name, err := libc.CString(f.name)
	if err != nil {
		return nil, err
	}
	if f.vfs = sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(sqlite3.Tsqlite3_vfs{}))); f.vfs == 0 {
		libc.Xfree(tls, name)
		return nil, errors.New("SQLite is out of memory")
	}
	vfs := at[sqlite3.Tsqlite3_vfs](f.vfs)
	*vfs = *at[sqlite3.Tsqlite3_vfs](memdb)
	vfs.FzName, vfs.FxCurrentTimeInt64, vfs.FxSleep = name, address(tellTime), address(noteSleep)
	fileSystems.Store(f.vfs, f)
	sqlite3.Xsqlite3_vfs_register(tls, f.vfs, 0) // fails only if finding memdb would have
	return f, nil
}

// dsn names the system's one database. The slash makes connections share it.
func (f *fileSystem) dsn() string { return fmt.Sprintf("file:/%s?vfs=%[1]s", f.name) }

// wantedToSleep reports whether SQLite has tried to wait.
func (f *fileSystem) wantedToSleep() bool { return f.slept.Load() }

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

func tellTime(_ *libc.TLS, vfs, out uintptr) int32 {
	*at[int64](out) = unixEpoch + systemAt(vfs).now().UnixMilli()
	return sqlite3.SQLITE_OK
}

func noteSleep(_ *libc.TLS, vfs uintptr, microseconds int32) int32 {
	systemAt(vfs).slept.Store(true)
	return microseconds
}

// at views memory that SQLite allocated, which Go's collector does not move.
func at[T any](p uintptr) *T { return *(**T)(unsafe.Pointer(&p)) }

// address turns a top-level function into the translated C's function pointer.
func address[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// newError rebuilds the error that callers of the stock driver would examine,
// which has no constructor.
func newError(message string, code int) *sqlite.Error {
	return (*sqlite.Error)(unsafe.Pointer(&struct {
		message string
		code    int
	}{message, code}))
}
