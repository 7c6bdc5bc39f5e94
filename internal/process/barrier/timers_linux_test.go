package barrier

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/process"
)

// sleeperThatIgnoresTimeouts puts a process in the slot, with a timeout that is due. It ignores
// the timeout's signal, so it stays as a server's thread is for a moment: timed
// out, and asleep to the kernel.
func sleeperThatIgnoresTimeouts(t *testing.T, s *slot) int {
	c := exec.Command("sh", "-c", fmt.Sprintf(`trap '' %d; echo; read -r _`, int(timeoutSignal)))
	input, err := c.StdinPipe()
	require.NoError(t, err)
	output, err := c.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, c.Start())
	t.Cleanup(func() { _, _ = input.Close(), c.Wait() })
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	s.pid.Store(int32(c.Process.Pid))
	s.tid.Store(int32(c.Process.Pid))
	s.state.Store(blocked)
	s.wallTimeout.Store(1)
	return c.Process.Pid
}

func TestAConnectionThatHasTimedOutWantsItsTurn(t *testing.T) {
	s := &Stepper{table: &table{}}
	c := &Conn{slot: &s.table.serving[0]}
	pid := sleeperThatIgnoresTimeouts(t, c.slot)
	task, err := openTask(pid, pid)
	require.NoError(t, err)
	defer task.close()
	c.task, s.conns = task, []*Conn{c}

	next, ok := s.nextTimer(instant{wall: 1})
	require.True(t, ok)
	next.fire()
	woken, err := s.firstReady(nil, process.After(stepLimit))
	require.NoError(t, err)
	assert.Same(t, c, woken)
}

func TestABackgroundThatHasTimedOutIsNotAsleep(t *testing.T) {
	s := &Stepper{table: &table{}, background: map[int]*task{}}
	defer s.keepBackground(nil)
	s.table.used.Store(1)
	s.pid = sleeperThatIgnoresTimeouts(t, &s.table.background[0])
	s.awaitBackground()
	require.True(t, s.backgroundAsleep())

	s.fireBackgroundTimers(instant{wall: 1})
	assert.False(t, s.backgroundAsleep())
}
