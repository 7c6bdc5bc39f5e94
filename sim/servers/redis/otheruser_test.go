//go:build linux

package redis

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

const addrVariable = "LOCKSIM_TEST_ADDR"

// runCaller is a plain client in a process of its own, which sets a key named after its user.
func runCaller(addr string) {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		_, _ = fmt.Fprintf(conn, "SET user:%d 1\r\nQUIT\r\n", os.Getuid())
		_, _ = io.Copy(os.Stdout, conn)
	}
}

func TestOnTheWallClockOnlyOurOwnUserReachesTheServer(t *testing.T) {
	addr := os.Getenv(addrVariable)
	if addr != "" {
		runCaller(addr)
		return
	}
	binary, home, nobody := ordinaryHome(t)
	if nobody == nil {
		t.Skip("only root can start a process as another user")
	}
	var keys []string
	var failed error
	mustRun(t, sim.Schedule{}, func(s testClient) {
		for user, answered := range map[*syscall.Credential]bool{nil: true, nobody: false} {
			caller := exec.Command(binary, "-test.run=^"+t.Name()+"$")
			caller.Env, caller.Dir = []string{addrVariable + "=" + s.node.Addr(0)}, home
			caller.SysProcAttr = &syscall.SysProcAttr{Credential: user}
			output, err := caller.Output()
			failed = errors.Join(failed, err)
			assert.Equal(t, answered, strings.Contains(string(output), "+OK"))
		}
		keys = s.Keys(s.ctx, "user:*").Val()
	}, sim.WallClock())
	require.NoError(t, failed)
	require.Equal(t, []string{"user:0"}, keys)
}
