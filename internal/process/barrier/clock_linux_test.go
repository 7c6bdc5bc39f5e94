package barrier

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

func TestTheClockStepsBackOnlyWhileTheBackgroundSleeps(t *testing.T) {
	dir, err := process.NewDir()
	require.NoError(t, err)
	defer func() { assert.NoError(t, dir.Remove()) }()
	s, err := New(dir, "a shell", "unused")
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.Close()) }()
	s.SetClock(driver.Epoch.Add(time.Minute), 0)

	busy := exec.Command("sh", "-c", `i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; : >"$0"; read -r _`, dir.Path("done"))
	input, err := busy.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, busy.Start())
	s.Attach(busy.Process.Pid)
	s.SetClock(driver.Epoch, 0)
	assert.FileExists(t, dir.Path("done"))

	_, err = input.Write([]byte("\n"))
	require.NoError(t, err)
	assert.NoError(t, busy.Wait())
}
