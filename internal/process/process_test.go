//go:build linux

package process

import (
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

func newDir(t *testing.T, users ...string) *Dir {
	t.Helper()
	d, err := NewDir(users...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Remove()) })
	return d
}

func shell(script string) Command { return Command{Path: "/bin/sh", Args: []string{"-c", script}} }

func TestAProcessStartedInOneBubbleServesTheNext(t *testing.T) {
	d := newDir(t)
	var p *Process
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			if p == nil {
				var err error
				p, err = d.Start(Command{Path: "/bin/cat", Pipes: true})
				require.NoError(t, err)
			}
			_, err := p.Stdin.Write([]byte("echo"))
			require.NoError(t, err)
			reply := make([]byte, 4)
			_, err = io.ReadFull(p.Stdout, reply)
			require.NoError(t, err)
			assert.Equal(t, "echo", string(reply))

			p.Stdout.Limit = time.Millisecond
			_, err = p.Stdout.Read(reply)
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			p.Stdout.Limit = DefaultLimit
			assert.Zero(t, time.Since(began))
		})
	}
	p.Kill()
	_, err := p.Stdout.Drain(nil)
	require.ErrorIs(t, err, io.EOF)
	require.ErrorContains(t, p.Died(), "cat died (signal: killed)")
}

func TestAFailureQuotesTheEndOfTheLog(t *testing.T) {
	_, err := newDir(t).Run(shell("seq 5000; exit 7"), time.Minute)
	require.ErrorContains(t, err, "exit status 7")
	assert.True(t, strings.HasSuffix(err.Error(), "4999\n    5000"), err)
	assert.Equal(t, tailLines, strings.Count(err.Error(), "\n"))
}

func TestRunGivesUpAtItsLimit(t *testing.T) {
	_, err := newDir(t).Run(shell("sleep 60"), time.Millisecond)
	require.ErrorContains(t, err, "not finished after 1ms")
	assert.Empty(t, children.list())
}

func TestAnUnprivilegedProcessFollowsTheClock(t *testing.T) {
	d := newDir(t, "no-such-user")
	clock, err := d.NewClock("test")
	require.NoError(t, err)
	defer clock.Close()
	clock.Set(driver.Epoch.Add(90*time.Second), 0)
	c := shell("date +%FT%T; id -u")
	c.Env = clock.Env()
	output, err := d.Run(c, time.Minute)
	require.NoError(t, err)
	date, uid, _ := strings.Cut(strings.TrimSpace(output), "\n")
	assert.Equal(t, "2036-01-01T00:01:30", date)
	assert.NotEqual(t, "0", uid)
}
