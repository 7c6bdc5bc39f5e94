//go:build linux

package redis

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

const parentVariable = "LOCKSIM_TEST_PARENT"

// runParent runs a case, says where its server is, and waits for its input to end.
func runParent(t *testing.T) {
	var pid int
	var folder string
	h := mustRun(t, sim.Schedule{Cluster: true}, func(s testClient) {
		for want := range int64(200) {
			assert.Equal(t, want+1, s.Incr(s.ctx, "count").Val())
		}
		pid = s.pid()
		folder, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	})
	fmt.Println(pid, folder, h.Digest())
	_, _ = io.ReadAll(os.Stdin)
}

// A parent is another process that has run a case and still has its server.
type parent struct {
	*exec.Cmd
	input          io.Closer
	output         io.Reader
	server         int
	folder, digest string
}

func startParent(t *testing.T, binary, home string, user *syscall.Credential) *parent {
	t.Helper()
	p := &parent{Cmd: exec.Command(binary, "-test.run=^"+t.Name()+"$")}
	p.Env = append(os.Environ(), parentVariable+"=1", "XDG_CACHE_HOME="+home, "TMPDIR="+home)
	p.Dir, p.Stderr, p.SysProcAttr = home, os.Stderr, &syscall.SysProcAttr{Credential: user}
	var err error
	p.input, err = p.StdinPipe()
	require.NoError(t, err)
	p.output, err = p.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Process.Kill() })
	return p
}

// serving counts a zombie as gone, since a container may have nobody to reap it.
func (p *parent) serving() bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.server))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// ordinaryHome returns a copy of this binary, a folder, and a user other than root who can use both.
func ordinaryHome(t *testing.T) (binary, home string, user *syscall.Credential) {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "locksim-test-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	require.NoError(t, os.Chmod(home, 0o755))
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: 65534, Gid: 65534}
		require.NoError(t, os.Chown(home, int(user.Uid), int(user.Gid)))
	}
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	binary = filepath.Join(home, "test")
	require.NoError(t, os.WriteFile(binary, self, 0o755))
	return binary, home, user
}

// They share an empty cache, so they also race to compile the clock.
func TestTwoRunsAtOnceAgreeAndLeaveNothing(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		runParent(t)
		return
	}
	need(t)
	binary, home, user := ordinaryHome(t)
	killed, ended := startParent(t, binary, home, user), startParent(t, binary, home, user)
	for _, p := range []*parent{killed, ended} {
		if _, err := fmt.Fscan(p.output, &p.server, &p.folder, &p.digest); err != nil {
			rest, _ := io.ReadAll(p.output)
			require.NoError(t, err, "%s", rest)
		}
		require.True(t, p.serving())
		require.DirExists(t, p.folder)
	}
	assert.Equal(t, killed.digest, ended.digest)

	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	require.Eventually(t, func() bool { return !killed.serving() }, 30*time.Second, time.Millisecond)
	assert.True(t, ended.serving())

	require.NoError(t, ended.input.Close())
	require.NoError(t, ended.Wait())
	assert.Eventually(t, func() bool {
		left, _ := filepath.Glob(filepath.Join(home, "locksim-*"))
		return !ended.serving() && len(left) == 0
	}, 30*time.Second, time.Millisecond)
	assert.NoDirExists(t, killed.folder)
	assert.NoDirExists(t, ended.folder)
}
