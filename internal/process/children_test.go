//go:build linux

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// roleVariable makes this test binary act as a helper process of one of its own tests.
const roleVariable = "LOCKSIM_TEST_ROLE"

func TestMain(m *testing.M) {
	roles := map[string]func() error{"parent": runParent, "builder": runBuilder}
	role, found := roles[os.Getenv(roleVariable)]
	if !found {
		os.Exit(m.Run())
	}
	if err := role(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func helperProcess(t *testing.T, role string, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	c := exec.Command(self)
	c.Env = append(append(os.Environ(), roleVariable+"="+role), env...)
	c.Stderr = os.Stderr
	return c
}

// runParent starts a child that has a child, prints the root folder and both ids, and
// returns when its input ends. If there was any input, it calls StopAll first.
func runParent() error {
	d, err := NewDir("nobody")
	if err != nil {
		return err
	}
	c := shell("trap '' QUIT; sleep 600 & echo $!; wait")
	if os.Getenv("DETACHED") != "" {
		c = shell(detachedChild)
		c.Cleanup = ":"
	}
	c.Pipes = true
	if os.Getenv("STOP") == "quit" {
		c.Stop = syscall.SIGQUIT
	}
	p, err := d.Start(c)
	if err != nil {
		return err
	}
	grandchild, err := bufio.NewReader(p.Stdout).ReadString('\n')
	if err != nil {
		return err
	}
	inMemory, err := NewMemoryDir()
	if err != nil {
		return err
	}
	fmt.Print(filepath.Dir(d.Path()), " ", filepath.Dir(inMemory.Path()), " ", p.PID(), " ", grandchild)
	input, _ := io.ReadAll(os.Stdin)
	if len(input) > 0 {
		StopAll()
		if exists(d.Path()) || exists(inMemory.Path()) || p.Alive() {
			return fmt.Errorf("StopAll left %s or its process", d.Path())
		}
	}
	return nil
}

// running counts a zombie as dead, since a container may have nobody to reap it.
func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNothingOutlivesItsParent(t *testing.T) {
	kill := func(pid int, _ io.Writer) error { return syscall.Kill(pid, syscall.SIGKILL) }
	for name, c := range map[string]struct {
		end func(pid int, input io.Writer) error
		env string
	}{
		"exit with no hook": {end: func(int, io.Writer) error { return nil }},
		"StopAll":           {end: func(_ int, w io.Writer) error { _, err := w.Write([]byte("stop")); return err }},
		"Ctrl-C":            {end: func(pid int, _ io.Writer) error { return syscall.Kill(-pid, syscall.SIGINT) }},
		"SIGKILL":           {end: kill},
		"SIGKILL of its whole group": {
			end: func(pid int, _ io.Writer) error { return syscall.Kill(-pid, syscall.SIGKILL) },
		},
		"SIGKILL, and a child that ignores its stop signal": {end: kill, env: "STOP=quit"},
		"SIGKILL, and a grandchild in its own session":      {end: kill, env: "DETACHED=yes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parent := helperProcess(t, "parent", c.env, "TMPDIR=")
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			input, err := parent.StdinPipe()
			require.NoError(t, err)
			output, err := parent.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, parent.Start())
			var root, inMemory string
			var child, grandchild int
			_, err = fmt.Fscan(output, &root, &inMemory, &child, &grandchild)
			require.NoError(t, err)
			require.True(t, exists(root) && running(child) && running(grandchild))
			require.Equal(t, memoryBase, filepath.Dir(inMemory))
			group, err := syscall.Getpgid(child)
			require.NoError(t, err)
			assert.Equal(t, child, group, "a terminal's Ctrl-C would reach the child")

			require.NoError(t, c.end(parent.Process.Pid, input))
			_ = input.Close()
			_ = parent.Wait()
			assert.NotEqual(t, 1, parent.ProcessState.ExitCode())
			gone := func() bool { return !exists(root) && !exists(inMemory) && !running(child) && !running(grandchild) }
			assert.True(t, poll(DefaultLimit, gone))
		})
	}
}

func TestAChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	d := newDir(t)
	started := make(chan *Process)
	go func() {
		runtime.LockOSThread() // so the thread ends with the goroutine
		p, err := d.Start(shell("exec sleep 600"))
		assert.NoError(t, err)
		started <- p
	}()
	assert.False(t, (<-started).Wait(100*time.Millisecond))
}

func TestKillEndsTheWholeGroup(t *testing.T) {
	c := shell("sleep 600 & echo $!; wait")
	c.Pipes = true
	p, err := newDir(t).Start(c)
	require.NoError(t, err)
	defer p.CloseSockets()
	var grandchild int
	_, err = fmt.Fscan(p.Stdout, &grandchild)
	require.NoError(t, err)
	p.Kill()
	assert.True(t, poll(DefaultLimit, func() bool { return !running(grandchild) }))
}

func TestAnUnfitTemporaryFolderIsPassedOver(t *testing.T) {
	t.Setenv("TMPDIR", "/tmp/"+strings.Repeat("x", 80))
	assert.Equal(t, "/tmp", tempBase())
	for _, awkward := range awkwardNames {
		t.Setenv("TMPDIR", "/var/tmp/"+awkward)
		assert.Equal(t, "/tmp", tempBase(), awkward)
	}
	t.Setenv("TMPDIR", "/var/tmp")
	assert.Equal(t, "/var/tmp", tempBase())
}

// detachedChild starts a process whose child has a session of its own, as a PostgreSQL backend has.
const detachedChild = `setsid sh -c 'echo $$; exec sleep 600' & wait`

func TestACleanupFollowsTheEndOfEveryDescendant(t *testing.T) {
	d := newDir(t, "nobody")
	c := shell(detachedChild)
	c.Pipes, c.Cleanup = true, ": >cleaned"
	p, err := d.Start(c)
	require.NoError(t, err)
	defer p.CloseSockets()
	bystander, err := d.Start(shell("exec sleep 600"))
	require.NoError(t, err)
	var grandchild int
	_, err = fmt.Fscan(p.Stdout, &grandchild)
	require.NoError(t, err)
	require.NoFileExists(t, d.Path("cleaned"))

	p.Kill()
	assert.FileExists(t, d.Path("cleaned"))
	assert.True(t, poll(DefaultLimit, func() bool { return !running(grandchild) }))
	assert.True(t, bystander.Alive())
}
