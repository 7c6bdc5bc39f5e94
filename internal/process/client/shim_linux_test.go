package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindOfWaitFollowsTheClock(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "waits")
	output, err := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", binary, "testdata/waits.c").CombinedOutput()
	require.NoError(t, err, "%s", output)
	p, err := New(binary)
	require.NoError(t, err)
	in, err := startInstance(t.Context(), key{Program: p, purpose: onSimulatedTime})
	require.NoError(t, err)
	defer in.Discard()

	log, err := os.ReadFile(in.running.LogPath())
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	require.Len(t, lines, 24)
	for _, line := range lines {
		number, wait, _ := strings.Cut(line, " ")
		millis, err := strconv.Atoi(number)
		require.NoError(t, err, line)
		assert.Contains(t, []int{10_000, 10_001}, millis, wait)
	}
}
