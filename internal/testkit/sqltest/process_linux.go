package sqltest

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Title returns a process's command line, which is empty once it has ended.
func Title(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(line)
}

// Running reports whether a process exists and is not a zombie.
func Running(pid int) bool { return Title(pid) != "" }

// IsZombie reports whether a process can be reaped. That is a little later than Running turns false, while its sockets are still open.
func IsZombie(pid int) bool {
	state, _ := status(pid)
	return state == "Z"
}

// Parent returns the id of a process's parent, or 0 if the process has gone.
func Parent(pid int) int {
	_, parent := status(pid)
	return parent
}

func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}

// HasSharedMemory reports whether a System V segment exists that the process made.
func HasSharedMemory(t *testing.T, creator int) bool {
	t.Helper()
	const creatorColumn = 4
	table, err := os.ReadFile("/proc/sysvipc/shm")
	require.NoError(t, err)
	return slices.ContainsFunc(strings.Split(string(table), "\n"), func(line string) bool {
		columns := strings.Fields(line)
		return len(columns) > creatorColumn && columns[creatorColumn] == strconv.Itoa(creator)
	})
}
