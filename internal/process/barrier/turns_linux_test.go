package barrier

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// workThenWait is a script that works for a while, makes the file that $0 names, and waits.
const workThenWait = `i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; : >"$0"; read -r _`

func newStepper(t *testing.T) (*Stepper, *process.Dir) {
	dir, err := process.NewDir()
	require.NoError(t, err)
	s, err := New(dir, "a shell", "unused")
	require.NoError(t, err)
	t.Cleanup(func() {
		s.conns = nil // they have no sockets
		assert.NoError(t, s.Close())
		assert.NoError(t, dir.Remove())
	})
	s.SetClock(driver.Epoch, 0)
	return s, dir
}

func (s *Stepper) addConn(slot, tid int, state int32) *Conn {
	c := &Conn{slot: &s.table.serving[slot]}
	c.slot.tid.Store(int32(tid))
	c.slot.state.Store(state)
	s.conns = append(s.conns, c)
	s.table.stirred.Store(1)
	return c
}

// attachShell has s watch a shell whose input stays open, and returns the number that the script prints first.
func (s *Stepper) attachShell(t *testing.T, script, argument string) (printed int) {
	shell := exec.Command("sh", "-c", script, argument)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := shell.StdinPipe()
	require.NoError(t, err)
	output, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	t.Cleanup(func() { _, _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL), shell.Wait() })
	s.Attach(shell.Process.Pid)
	_, err = fmt.Fscan(output, &printed)
	require.NoError(t, err)
	return printed
}

func TestTheOldestThatIsReadyHasTheTurnOnceAllAreAsleep(t *testing.T) {
	s, dir := newStepper(t)
	child := s.attachShell(t, `exec 3<&0; (`+workThenWait+`) <&3 & echo $!; wait`, dir.Path("done"))
	oldest := s.addConn(1, s.watch.root, ready)
	s.addConn(0, child, idle)

	next, err := s.nextTurn(nil)
	require.NoError(t, err)
	assert.Same(t, oldest, next)
	assert.FileExists(t, dir.Path("done"))
}

func TestABlockedStatementWaitsForTheBackground(t *testing.T) {
	s, dir := newStepper(t)
	child := s.attachShell(t, `sleep 1000 & echo $!; `+workThenWait, dir.Path("done"))
	s.addConn(0, child, blocked)

	next, err := s.nextTurn(nil)
	require.NoError(t, err)
	assert.Nil(t, next)
	assert.FileExists(t, dir.Path("done"))
}

func TestOneThatIsReadyDoesNotWaitForTheBackground(t *testing.T) {
	s, _ := newStepper(t)
	s.addConn(0, s.attachShell(t, `sleep 1000 & echo $!; while :; do :; done`, ""), blocked)
	granted := s.addConn(1, 0, ready)

	next, err := s.nextTurn(nil)
	require.NoError(t, err)
	assert.Same(t, granted, next)
}

func TestAProcessThatServesNoConnectionIsNotWaitedFor(t *testing.T) {
	s, _ := newStepper(t)
	helper := s.attachShell(t, `sleep 1000 & echo $!; read -r _`, "")
	require.NoError(t, syscall.Kill(helper, syscall.SIGSTOP))
	assert.NoError(t, s.watch.Await(stepLimit))
}

func TestATaskThatEndsUnannouncedHasDied(t *testing.T) {
	s, _ := newStepper(t)
	s.addConn(0, s.attachShell(t, `true & wait; echo $!; read -r _`, ""), idle)
	_, err := s.nextTurn(nil)
	assert.ErrorIs(t, err, ErrTaskDied)
}
