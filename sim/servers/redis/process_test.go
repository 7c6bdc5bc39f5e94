//go:build linux

package redis

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/seam"
	"github.com/locksim/locksim/sim"
)

func (s scene) pid() int {
	pid, _ := strconv.Atoi(info(s.Info(s.ctx, "server").Val()).field("process_id"))
	return pid
}

func TestAServerThatDiesGivesItsLogAndNoVerdict(t *testing.T) {
	onBothClocks(t, func(t *testing.T, unit time.Duration, opts ...sim.Option) {
		// A restart that was due anyway must not hide the death.
		for _, s := range []sim.Schedule{{}, faults(sim.Fault{Kind: sim.Restart, After: 2 * unit, For: unit})} {
			s.TTL = 5 * unit
			_, err := try(t, s, func(s scene) {
				if pid := s.pid(); assert.Positive(t, pid) {
					assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
				}
				s.at(4 * unit)
			}, opts...)
			require.ErrorContains(t, err, "redis-server died (signal: killed); its log ends:")
			require.Regexp(t, `\n +\d+:M .*\d\d:\d\d`, err, "a line of Redis's log")
		}
		play(t, sim.Schedule{TTL: 5 * unit}, func(s scene) { assert.NoError(t, s.Ping(s.ctx).Err()) }, opts...)
	})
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
			_, err := driver{}.Prepare(t.Context(), seam.Spec{})
			var missing *seam.MissingError
			require.ErrorAs(t, err, &missing)
			assert.Contains(t, missing.Cause, cause)
		})
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	install(t, `[ "$1" = --version ] && exec "$genuine" "$1"; exec "$genuine" "$@" --no-such-setting 1`)
	_, err := try(t, sim.Schedule{}, func(scene) {})
	require.ErrorContains(t, err, "no-such-setting")
}

func TestAClusterThatCannotFormSaysSo(t *testing.T) {
	install(t, `[ "$1" = --version ] && exec "$genuine" "$1"; exec "$genuine" "$@" --rename-command REPLICAOF ""`)
	_, err := try(t, sim.Schedule{Cluster: true}, func(scene) {})
	require.ErrorContains(t, err, "starting the Redis replica")
}
