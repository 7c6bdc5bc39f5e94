package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// An invocation is one simrun, in a process group and a temporary folder of its own.
type invocation struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	temp           string
}

func start(t *testing.T, out string, env []string, args ...string) *invocation {
	temp, err := os.MkdirTemp("", "t") // t.TempDir is too deep for a unix socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	require.NoError(t, os.Chmod(temp, 0o755))
	p := &invocation{Cmd: exec.Command("simrun", append(args, "--json", "--out", out)...), temp: temp}
	p.Stdout, p.Stderr, p.SysProcAttr = &p.stdout, &p.stderr, &syscall.SysProcAttr{Setpgid: true}
	p.Env = append(append(os.Environ(), "TMPDIR="+temp), env...)
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Process.Kill() })
	return p
}

type result struct {
	Cases     int
	Digest    string
	Verdicts  map[string]string
	Undecided string
}

func (p *invocation) wait(t *testing.T, status int) []result {
	_ = p.Wait()
	require.Equal(t, status, p.ProcessState.ExitCode(), p.stderr.String())
	var doc struct{ Results []result }
	require.NoError(t, json.Unmarshal(p.stdout.Bytes(), &doc))
	return doc.Results
}

// descendants returns the live processes under pid, by id, with their command lines.
func descendants(pid int) map[int]string {
	children := map[int][]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		var state string
		var parent int
		afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		_, err := fmt.Sscan(afterName, &state, &parent)
		if err == nil {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			children[parent] = append(children[parent], child)
		}
	}
	found := map[int]string{}
	queue := children[pid]
	for len(queue) > 0 {
		next := queue[0]
		found[next] = commandLine(next)
		queue = append(queue[1:], children[next]...)
	}
	return found
}

// commandLine is empty for a process that has ended.
func commandLine(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(line)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, 2*time.Minute, 10*time.Millisecond, what)
}

// underWay waits for a campaign's first checkpoint, and returns its processes.
func (p *invocation) underWay(t *testing.T, out string) map[int]string {
	eventually(t, "a checkpoint", func() bool {
		saved, _ := filepath.Glob(filepath.Join(out, "progress-*.json"))
		return len(saved) > 0
	})
	return descendants(p.Process.Pid)
}

func kill(t *testing.T, family map[int]string, name string) {
	for pid, line := range family {
		if strings.Contains(line, name) {
			require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
			return
		}
	}
	require.Failf(t, "no such process", "%s is not among %v", name, family)
}

// left lists the processes of family that still run, and what is in the temporary folder.
func (p *invocation) left(family map[int]string) (left []string) {
	for pid := range family {
		line := commandLine(pid)
		if line != "" {
			left = append(left, line)
		}
	}
	files, _ := filepath.Glob(filepath.Join(p.temp, "*"))
	return append(left, files...)
}

var endless = []string{"run", "redis-nx", "--faults=pause", "--seed=1", "--time=1h", "--workers=1"}

func TestCtrlCKeepsWhatWasFoundAndLeavesNothingRunning(t *testing.T) {
	recipetest.Named(t, "redis-nx")
	out := t.TempDir()
	p := start(t, out, nil, endless...)
	family := p.underWay(t, out)
	eventually(t, "a finding", func() bool {
		_, err := os.Stat(filepath.Join(out, "redis-nx-data-pause.jsonl"))
		return err == nil
	})
	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	stopped := p.wait(t, 3)[0]
	assert.Empty(t, p.left(family))
	assert.Equal(t, "interrupted", stopped.Undecided)
	assert.Equal(t, "broken", stopped.Verdicts["data"])
	assert.Equal(t, "unknown", stopped.Verdicts["lease"])

	p = start(t, out, nil, endless...)
	eventually(t, "a server", func() bool { return len(descendants(p.Process.Pid)) > 2 })
	family = descendants(p.Process.Pid)
	require.NoError(t, p.Process.Kill())
	_ = p.Wait()
	assert.Contains(t, p.stderr.String(), fmt.Sprintf("resuming after %d cases", stopped.Cases))
	eventually(t, "the end of everything that a killed simrun started", func() bool { return len(p.left(family)) == 0 })
}

// Whatever outlived simrun, however briefly, would become this process's child.
func TestNothingOutlivesANormalExit(t *testing.T) {
	recipetest.Named(t, "postgres-row")
	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	defer func() { require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) }()
	ours := descendants(os.Getpid())
	p := start(t, t.TempDir(), nil, "run", "postgres-row-fenced", "--seed=1", "--cases=2", "--faults=none")
	p.wait(t, 0)
	assert.Equal(t, ours, descendants(os.Getpid()))
	assert.Empty(t, p.left(nil))
}

func TestAServerThatDiesInACaseGivesNoVerdict(t *testing.T) {
	recipetest.Named(t, "redis-nx")
	out := t.TempDir()
	p := start(t, out, nil, "run", "redis-nx", "--faults=none", "--seed=1", "--time=1h", "--workers=1")
	family := p.underWay(t, out)
	// A server that dies between two cases is replaced, so one kill may not do.
	eventually(t, "the end of the run", func() bool {
		for pid, line := range descendants(p.Process.Pid) {
			if strings.Contains(line, "redis-server") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		return commandLine(p.Process.Pid) == ""
	})
	stopped := p.wait(t, 3)[0]
	assert.Contains(t, stopped.Undecided, "redis-server died (signal: killed); its log")
	assert.NotContains(t, slices.Collect(maps.Values(stopped.Verdicts)), "ok")
	assert.Empty(t, p.left(family))
}

func TestAWorkerThatDiesLosesNoCase(t *testing.T) {
	args := []string{"run", "sqlite-row", "--seed=1", "--cases=60", "--workers=1"}
	undisturbed := start(t, t.TempDir(), nil, args...).wait(t, 0)
	out := t.TempDir()
	p := start(t, out, nil, args...)
	eventually(t, "a finding", func() bool {
		saved, _ := filepath.Glob(filepath.Join(out, "*.yaml"))
		return len(saved) > 0
	})
	kill(t, descendants(p.Process.Pid), "worker-process")
	assert.Equal(t, undisturbed, p.wait(t, 0))
}

// The two runs share the machine, so each is the other's load.
func TestEveryServerGivesOneDigestInSeparateProcesses(t *testing.T) {
	for _, name := range []string{"etcd-cas", "sqlite-row", "redis-nx", "zk-queue", "postgres-row", "mysql-row"} {
		t.Run(name, func(t *testing.T) {
			recipetest.Named(t, name)
			args := []string{"run", name + "-fenced", "--seed=3", "--cases=18"}
			one := start(t, t.TempDir(), []string{"GOMAXPROCS=1"}, append(args, "--workers=1")...)
			two := start(t, t.TempDir(), []string{"GOMAXPROCS=2"}, append(args, "--workers=2")...)
			assert.Equal(t, one.wait(t, 0), two.wait(t, 0))
			assert.Empty(t, append(one.left(nil), two.left(nil)...))
		})
	}
}
