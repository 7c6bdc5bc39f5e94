package barrier

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestANewThreadIsSeenWhileAnOlderOneEnds(t *testing.T) {
	program := filepath.Join(t.TempDir(), "relay")
	said, err := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program, "testdata/relay.c").CombinedOutput()
	require.NoError(t, err, "%s", said)
	relay := exec.Command(program)
	input, err := relay.StdinPipe()
	require.NoError(t, err)
	output, err := relay.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, relay.Start())
	t.Cleanup(func() { _, _ = input.Close(), relay.Wait() })

	w, ids := NewWatch(relay.Process.Pid), bufio.NewReader(output)
	defer w.Close()
	for i := range 5000 {
		var tid int
		_, err := fmt.Fscanln(ids, &tid)
		require.NoError(t, err)
		require.NotEqual(t, ended, w.stateOf(tid), "thread %d", i)
		_, err = input.Write([]byte{0})
		require.NoError(t, err)
	}
}
