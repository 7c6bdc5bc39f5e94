package sqlite

import (
	"reflect"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
)

type reorderedError struct {
	code    int
	message string
}

func (e *reorderedError) Error() string { return e.message }
func (e *reorderedError) Code() int     { return e.code }

type longerError struct {
	message string
	code    int
	cause   error
}

func (e *longerError) Error() string { return e.message + e.cause.Error() }
func (e *longerError) Code() int     { return e.code }

// A pointerError has the right size and offsets, and would have the collector follow a code.
type pointerError struct {
	message string
	code    *int
}

func (e *pointerError) Error() string { return e.message }
func (e *pointerError) Code() int     { return *e.code }

type textError string

func (e *textError) Error() string { return string(*e) }
func (e *textError) Code() int     { return 0 }

// A prefixedError has the right layout, and another meaning.
type prefixedError errorFields

func (e *prefixedError) Error() string { return "sqlite: " + e.message }
func (e *prefixedError) Code() int     { return e.code }

func TestAnErrorTypeThatHasChangedIsRefused(t *testing.T) {
	for name, check := range map[string]func() error{
		"reorderedError": checkErrorType[reorderedError],
		"longerError":    checkErrorType[longerError],
		"pointerError":   checkErrorType[pointerError],
		"textError":      checkErrorType[textError],
	} {
		require.EqualError(t, check(), "its sqlite."+name+" is not a struct of a string and an int")
	}
	assert.ErrorContains(t, checkErrorType[prefixedError](), `reads as "sqlite: a message" and 5`)
}

func TestAVFSOfAnotherKindIsRefused(t *testing.T) {
	memdb, err := findMemdb()
	require.NoError(t, err)
	require.NoError(t, checkVFS(memdb))

	old := *memdb
	old.FiVersion = 1
	require.ErrorContains(t, checkVFS(&old), "has no xCurrentTimeInt64")

	for kind, pointer := range map[string]uintptr{
		"null":                 0,
		"an index in a table":  7,
		"an unmapped address":  ^uintptr(0) &^ 0xfff,
		"the address of data":  memdb.FzName,
		"the address of code":  reflect.ValueOf(sqlite3.Xsqlite3_sleep).Pointer(),
		"a function of others": address(noteSleep),
	} {
		changed := *memdb
		changed.FxSleep = pointer
		assert.EqualError(t, checkVFS(&changed), "its function pointers are not Go func values", kind)
	}
}

func TestAFileSystemThatSQLiteDoesNotFollowIsRefused(t *testing.T) {
	memdb, err := findMemdb()
	require.NoError(t, err)
	for cause, undo := range map[string]func(*sqlite3.Tsqlite3_vfs){
		"and not 2036-01-01 00:00:00": func(vfs *sqlite3.Tsqlite3_vfs) { vfs.FxCurrentTimeInt64 = memdb.FxCurrentTimeInt64 },
		"did not wait for a lock":     func(vfs *sqlite3.Tsqlite3_vfs) { vfs.FxSleep = memdb.FxSleep },
	} {
		system, err := newFileSystem(func() time.Time { return driver.Epoch })
		require.NoError(t, err)
		undo(at[sqlite3.Tsqlite3_vfs](system.vfs))
		require.ErrorContains(t, checkFileSystem(system, driver.Epoch), cause)
		system.close()
	}
}

func TestAFailedProofStopsTheCaseAndNamesTheRelease(t *testing.T) {
	require.NoError(t, proveOnce())
	defer func(genuine func() error) { proveOnce = genuine }(proveOnce)
	proveOnce = func() error {
		return prove(checkErrorType[longerError], func() error {
			t.Error("a check ran after one that it relies on had failed")
			return nil
		})
	}
	_, err := embedded{}.Prepare(t.Context(), driver.Spec{})
	assert.Regexp(t, `cannot drive modernc\.org/sqlite v1\.\d+\.\d+ \(its sqlite\.longerError is not`, err)
}

func TestTheVersionComesFromTheBuildOrThePath(t *testing.T) {
	module := &debug.Module{Path: sqliteModule, Version: "v1.2.3"}
	build := &debug.BuildInfo{Deps: []*debug.Module{{Path: "modernc.org/libc", Version: "v1.1.1"}, module}}
	assert.Equal(t, "v1.2.3", versionInBuild(build))
	module.Replace = &debug.Module{Path: "example.com/fork", Version: "v2.0.0"}
	assert.Equal(t, "v1.2.3 => example.com/fork v2.0.0", versionInBuild(build))
	assert.Empty(t, versionInBuild(&debug.BuildInfo{}))

	assert.Equal(t, "v1.2.3", versionInPath("/home/a@b/go/pkg/mod/modernc.org/sqlite@v1.2.3/lib/sqlite.go"))
	assert.Empty(t, versionInPath("/home/a@b/app/vendor/modernc.org/sqlite/lib/sqlite.go"))
}
