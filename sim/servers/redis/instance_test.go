//go:build linux

package redis

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim"
)

func (s testClient) pid() int {
	pid, _ := strconv.Atoi(info(s.Info(s.ctx, "server").Val()).field("process_id"))
	return pid
}

func TestAServerThatDiesGivesItsLogAndNoVerdict(t *testing.T) {
	onBothClocks(t, func(t *testing.T, unit time.Duration, opts ...sim.Option) {
		// A restart that was due anyway must not hide the death.
		for _, s := range []sim.Schedule{{}, faults(sim.Fault{Kind: sim.Restart, After: 2 * unit, For: unit})} {
			s.TTL = 5 * unit
			_, err := run(t, s, func(s testClient) {
				pid := s.pid()
				if assert.Positive(t, pid) {
					assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
				}
				s.at(4 * unit)
			}, opts...)
			require.ErrorContains(t, err, "redis-server died (signal: killed); its log ends:")
			require.Regexp(t, `\n +\d+:M .*\d\d:\d\d`, err, "a line of Redis's log")
		}
		mustRun(t, sim.Schedule{TTL: 5 * unit}, func(s testClient) { assert.NoError(t, s.Ping(s.ctx).Err()) }, opts...)
	})
}

// nextServer returns the server that the next case of that spec will get.
func nextServer(t *testing.T, spec driver.Spec) *server {
	t.Helper()
	need(t)
	s, err := installed{}.Prepare(t.Context(), spec)
	require.NoError(t, err)
	return s.(*server)
}

// instanceAfterACase runs a case, and returns the instance that served it.
// The only option is the wall clock.
func instanceAfterACase(t *testing.T, opts ...sim.Option) *instance {
	t.Helper()
	var pid int
	mustRun(t, sim.Schedule{TTL: time.Second}, func(s testClient) { pid = s.pid() }, opts...)
	p := nextServer(t, driver.Spec{Wall: len(opts) > 0}).members[0].instance
	require.Equal(t, pid, p.running.PID())
	return p
}

func TestAServerThatDiesBetweenCasesIsReportedOnceAndThenReplaced(t *testing.T) {
	onBothClocks(t, func(t *testing.T, _ time.Duration, opts ...sim.Option) {
		instanceAfterACase(t, opts...).running.Kill()
		_, err := run(t, sim.Schedule{}, func(testClient) {}, opts...)
		require.ErrorContains(t, err, "redis, between two cases: redis-server died (signal: killed); its log ends:")
		assert.True(t, instanceAfterACase(t, opts...).running.Alive())
	})
}

func TestAFrozenServerGivesItsLogAndNoVerdict(t *testing.T) {
	onBothClocks(t, func(t *testing.T, _ time.Duration, opts ...sim.Option) {
		p := instanceAfterACase(t, opts...)
		p.silenceLimit = 2 * time.Second
		var stopped error
		_, err := run(t, sim.Schedule{}, func(s testClient) {
			p.control.stream.Limit = p.silenceLimit
			stopped = p.running.Signal(syscall.SIGSTOP)
			// This is more than the socket holds, so the scheduler waits to write it.
			if p.wallClock {
				_ = s.Set(s.ctx, "big", make([]byte, 4<<20), 0)
			}
		}, opts...)
		require.NoError(t, stopped)
		require.ErrorContains(t, err, "frozen: no answer in 2s; its log ends:")
		assert.True(t, instanceAfterACase(t, opts...).running.Alive())
	})
}

func TestOnlyTheReplicaIsTakenForTheReplica(t *testing.T) {
	p := instanceAfterACase(t)
	for secret, want := range map[string]error{p.secret: nil, rand.Text(): errNotTheReplica} {
		port, err := process.Listen()
		require.NoError(t, err)
		caller, err := process.DialPort(port.Port)
		require.NoError(t, err)
		socket, err := port.Accept()
		require.NoError(t, err)
		_, err = caller.Write(appendCommand(appendCommand(nil, "PING"), "AUTH", secret))
		require.NoError(t, err)
		assert.Equal(t, want, p.authenticate(socket))
		require.NoError(t, errors.Join(caller.Close(), socket.Close(), port.Close()))
	}
}

func TestTheReplicasPortStaysOursWhenItsLinkDrops(t *testing.T) {
	dialItsPort := func(replica *instance) error {
		replication, err := replica.info("replication")
		if err != nil {
			return err
		}
		port, _ := strconv.Atoi(replication.field("master_port"))
		socket, err := process.DialPort(port)
		if err != nil {
			return err
		}
		return socket.Close()
	}
	replica := nextServer(t, driver.Spec{Cluster: true}).members[1].instance
	var err error
	mustRun(t, sim.Schedule{Cluster: true}, func(s testClient) {
		assert.EqualValues(t, 1, s.ClientKillByFilter(s.ctx, "TYPE", "replica").Val())
		s.at(time.Second)
		err = dialItsPort(replica)
	})
	require.NoError(t, err)
}

// install puts a shell script in the place of redis-server.
func install(t *testing.T, script string) {
	t.Helper()
	need(t)
	genuine, err := program.Find()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "redis-server")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\ngenuine=%q\n%s\n", genuine, script), 0o755))
	t.Setenv(program.Env, path)
}

func TestAnUnfitServerIsRefused(t *testing.T) {
	for cause, script := range map[string]string{
		"does not follow the simulated clock": `unset LD_PRELOAD; exec "$genuine" "$@"`,
		"is not a Redis server":               `echo hello`,
		"6.0 or later is needed":              `echo Redis server v=5.0.7 sha=0`,
	} {
		t.Run(cause, func(t *testing.T) {
			install(t, script)
			_, err := installed{}.Prepare(t.Context(), driver.Spec{})
			var missing *driver.MissingError
			require.ErrorAs(t, err, &missing)
			assert.Contains(t, missing.Cause, cause)
			assert.True(t, missing.Named)
			assert.True(t, missing.Refused)
		})
	}
}

func TestANamedServerWithNoCompilerIsNotSkipped(t *testing.T) {
	install(t, `exec "$genuine" "$@"`)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("LOCKSIM_CC", "")
	_, err := installed{}.Find(false)
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Equal(t, "cc is not installed", missing.Cause)
	assert.True(t, missing.Named)
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	install(t, `[ "$1" = --version ] && exec "$genuine" "$1"; exec "$genuine" "$@" --no-such-setting 1`)
	_, err := run(t, sim.Schedule{}, func(testClient) {})
	require.ErrorContains(t, err, "no-such-setting")
}

func TestAClusterThatCannotFormSaysSo(t *testing.T) {
	install(t, `[ "$1" = --version ] && exec "$genuine" "$1"; exec "$genuine" "$@" --rename-command REPLICAOF ""`)
	_, err := run(t, sim.Schedule{Cluster: true}, func(testClient) {})
	require.ErrorContains(t, err, "starting the Redis replica")
}
