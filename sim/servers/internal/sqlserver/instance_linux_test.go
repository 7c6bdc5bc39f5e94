package sqlserver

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
	clock, err := dir.NewClock("a shell")
	require.NoError(t, err)
	defer func() { assert.NoError(t, clock.Close()) }()
	in := &instance{clock: clock, stepper: &stepper{table: &table{}, background: map[int]task{}}}
	defer in.stepper.keepOnly(nil)
	in.setClock(driver.Epoch.Add(time.Minute), 0)

	busy := exec.Command("sh", "-c", `i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; : >"$0"; read -r _`, dir.Path("done"))
	input, err := busy.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, busy.Start())
	in.stepper.pid = busy.Process.Pid
	in.setClock(driver.Epoch, 0)
	assert.FileExists(t, dir.Path("done"))

	_, err = input.Write([]byte("\n"))
	require.NoError(t, err)
	assert.NoError(t, busy.Wait())
}
