package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// timeout(1) signals its child, and then the child's whole group.
func TestARepeatedSignalLosesNoResult(t *testing.T) {
	out := t.TempDir()
	junit := filepath.Join(out, "junit.xml")
	p := start(t, out, nil,
		"run", "sqlite-row", "--faults=crash", "--seed=1", "--time=1h", "--workers=1", "--shard=1/1", "--junit", junit)
	p.underWay(t, out)
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	for range 1000 {
		_ = syscall.Kill(-p.Process.Pid, syscall.SIGTERM)
	}
	stopped := p.wait(t, 3)[0]
	assert.Equal(t, "interrupted", stopped.Undecided)
	assert.FileExists(t, junit)

	merged := start(t, t.TempDir(), nil, "merge", out).wait(t, 3)[0]
	assert.Equal(t, "shard 1/1 stopped early: interrupted", merged.Undecided)
	assert.Equal(t, stopped.Cases, merged.Cases)
}

func TestOneSignalEndsACheckThatWaitsForInput(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	check := exec.Command("simrun", "check", pipe)
	require.NoError(t, check.Start())
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // it returns once simrun is reading
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, check.Process.Signal(syscall.SIGINT))
	_ = check.Wait()
	assert.Equal(t, 3, check.ProcessState.ExitCode())
}
