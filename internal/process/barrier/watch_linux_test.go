package barrier

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// compile returns the program of a file in testdata.
func compile(t *testing.T, source string) string {
	program := filepath.Join(t.TempDir(), "program")
	said, err := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program, "testdata/"+source).CombinedOutput()
	require.NoError(t, err, "%s", said)
	return program
}

func TestANewThreadIsSeenWhileAnOlderOneEnds(t *testing.T) {
	relay := exec.Command(compile(t, "relay.c"))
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
