package sqlite

// A user's go.mod may select any later modernc.org/sqlite. This file checks what
// reachin.go assumes of it, so that a release that differs gives an error, and not
// bad memory or a wrong verdict.

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
)

const sqliteModule = "modernc.org/sqlite"

// proveOnce has the checks in an order in which each relies only on those before it.
var proveOnce = sync.OnceValue(func() error {
	return prove(checkErrorType[sqlite.Error], checkMemdb, checkRoundTrip)
})

// prove stops at the first check that fails, and blames the release that is linked in.
func prove(checks ...func() error) error {
	for _, check := range checks {
		if err := check(); err != nil {
			return fmt.Errorf("this release of locksim cannot drive %s %s (%w): use the release of %[1]s in locksim's go.mod",
				sqliteModule, linkedVersion(), err)
		}
	}
	return nil
}

// linkedVersion returns the version of modernc.org/sqlite in this program. The build
// information of a test binary lists no dependencies, so there it comes from the path
// of the module's source. A vendored copy has no version in its path either.
func linkedVersion() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		build = &debug.BuildInfo{}
	}
	code := reflect.ValueOf(sqlite3.Xsqlite3_sleep).Pointer()
	source, _ := runtime.FuncForPC(code).FileLine(code)
	return cmp.Or(versionInBuild(build), versionInPath(source), "with SQLite "+sqlite3.SQLITE_VERSION)
}

func versionInBuild(build *debug.BuildInfo) string {
	for _, module := range build.Deps {
		switch {
		case module.Path != sqliteModule:
		case module.Replace != nil:
			return fmt.Sprintf("%s => %s %s", module.Version, module.Replace.Path, module.Replace.Version)
		default:
			return module.Version
		}
	}
	return ""
}

func versionInPath(source string) string {
	_, rest, _ := strings.Cut(source, sqliteModule+"@")
	version, _, _ := strings.Cut(rest, "/")
	return version
}

// A codedError is a pointer to an E that has the methods of sqlite.Error.
type codedError[E any] interface {
	*E
	error
	Code() int
}

// checkErrorType checks that castError may make an E, and then that the E reads back.
func checkErrorType[E any, P codedError[E]]() error {
	theirs, ours := reflect.TypeFor[E](), reflect.TypeFor[errorFields]()
	if !sameLayout(theirs, ours) {
		return fmt.Errorf("its %v is not a struct of a string and an int", theirs)
	}
	const message, code = "a message", sqlite3.SQLITE_BUSY
	made := P(castError[E](message, code))
	if made.Error() != message || made.Code() != code {
		return fmt.Errorf("a %v made of %q and %d reads as %q and %d", theirs, message, code, made.Error(), made.Code())
	}
	return nil
}

// sameLayout reports whether a is a struct with the same types of field as the struct b,
// at the same offsets.
func sameLayout(a, b reflect.Type) bool {
	if a.Kind() != reflect.Struct || a.NumField() != b.NumField() || a.Size() != b.Size() {
		return false
	}
	for i := range a.NumField() {
		if a.Field(i).Type != b.Field(i).Type || a.Field(i).Offset != b.Field(i).Offset {
			return false
		}
	}
	return true
}

func checkMemdb() error {
	memdb, err := findMemdb()
	if err != nil {
		return err
	}
	return checkVFS(memdb)
}

// checkVFS checks that a copy of vfs can be given function pointers that address has
// made: SQLite will look at those fields, and its own pointers there are of that kind.
// The compiler has checked the fields' types.
func checkVFS(vfs *sqlite3.Tsqlite3_vfs) error {
	const firstWithTimeInt64 = 2
	if vfs.FiVersion < firstWithTimeInt64 {
		return fmt.Errorf("its memdb VFS is of version %d, which has no xCurrentTimeInt64", vfs.FiVersion)
	}
	for _, pointer := range []uintptr{vfs.FxCurrentTimeInt64, vfs.FxSleep} {
		if !strings.HasPrefix(funcName(pointer), sqliteModule+"/") {
			return errors.New("its function pointers are not Go func values")
		}
	}
	return nil
}

// funcName returns the name of the function that a Go func value stands for, or "" if
// pointer is not one. A func value points at the address of its code.
func funcName(pointer uintptr) (name string) {
	// Anything else may point at no memory at all.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	entry := *at[uintptr](pointer)
	f := runtime.FuncForPC(entry)
	if f == nil || f.Entry() != entry {
		return ""
	}
	return f.Name()
}

// checkRoundTrip tries a fileSystem out, on a database of its own.
func checkRoundTrip() error {
	system, err := newFileSystem(func() time.Time { return driver.Epoch })
	if err != nil {
		return err
	}
	defer system.close()
	return checkFileSystem(system, driver.Epoch)
}

// checkFileSystem checks that SQL tells the time that system does, which is now, that
// two connections share its database, that it sees one wait for the other, and that
// the error of that wait survives the wire.
func checkFileSystem(system *fileSystem, now time.Time) error {
	holder, err := system.open()
	if err != nil {
		return err
	}
	defer holder.Close()
	waiter, err := system.open()
	if err != nil {
		return err
	}
	defer waiter.Close()

	clock, err := run(holder, request{SQL: "SELECT datetime('now')", Rows: true})
	if err != nil {
		return err
	}
	got, want := clock.Rows[0][0].Text, now.UTC().Format(time.DateTime)
	if got != want {
		return fmt.Errorf("its clock shows %s and not %s", got, want)
	}

	if _, err := run(holder, request{SQL: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	_, busy := run(waiter, request{SQL: "PRAGMA busy_timeout = 1; BEGIN IMMEDIATE"})
	switch {
	case busy == nil:
		return errors.New("two connections do not share one database in memory")
	case !system.wantedToSleep():
		return fmt.Errorf("it did not wait for a lock through its VFS: %w", busy)
	case !reflect.DeepEqual(errorReply(busy).err(), busy):
		return fmt.Errorf("its error cannot be rebuilt from a message and a code: %w", busy)
	}
	return nil
}

// proveTransactionStateOnce is for the cases that read the database's state.
var proveTransactionStateOnce = sync.OnceValue(func() error { return prove(checkTransactionState) })

// checkTransactionState checks that transactionState follows a connection's transaction.
func checkTransactionState() error {
	system, err := newFileSystem(func() time.Time { return driver.Epoch })
	if err != nil {
		return err
	}
	defer system.close()
	db, err := system.open()
	if err != nil {
		return err
	}
	defer db.Close()
	before := transactionState(db)
	if _, err := run(db, request{SQL: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	if before != sqlite3.SQLITE_TXN_NONE || transactionState(db) != sqlite3.SQLITE_TXN_WRITE {
		return fmt.Errorf("a %T does not show the state of its transaction", db)
	}
	return nil
}
