package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
)

// awaitPostgres returns a search's processes at a moment when PostgreSQL has a
// client. It also returns the checkpointer, which unlike a backend lasts as long as the server.
func awaitPostgres(t *testing.T, p *invocation) (family map[int]string, checkpointer int) {
	eventually(t, "a client's backend", func() bool {
		family = descendants(p.Process.Pid)
		serving := false
		for pid, line := range family {
			serving = serving || strings.HasPrefix(line, "postgres: locksim")
			if strings.HasPrefix(line, "postgres: checkpointer") {
				checkpointer = pid
			}
		}
		return serving && checkpointer != 0
	})
	return family, checkpointer
}

func TestNothingOfPostgreSQLOutlivesAKill(t *testing.T) {
	recipetest.Named(t, "postgres-advisory")
	for _, clock := range []string{"simulated", "wall"} {
		for generation, victim := range []string{"checkpointer", "postmaster", "worker", "simrun"} {
			t.Run(clock+"/"+victim, func(t *testing.T) {
				p := start(t, t.TempDir(), nil,
					"run", "postgres-advisory", "--faults=none", "--seed=3", "--time=1h", "--workers=1", "--clock="+clock)
				family, checkpointer := awaitPostgres(t, p)
				postmaster := sqltest.Parent(checkpointer)
				require.True(t, sqltest.HasSharedMemory(t, postmaster))
				lineage := []int{checkpointer, postmaster, sqltest.Parent(postmaster), p.Process.Pid}
				require.Contains(t, family[lineage[2]], "worker-process")
				require.NoError(t, syscall.Kill(lineage[generation], syscall.SIGKILL))
				eventually(t, "the end of the server", func() bool {
					return !sqltest.Running(checkpointer) && !sqltest.HasSharedMemory(t, postmaster)
				})
				if victim == "checkpointer" || victim == "postmaster" {
					assert.Contains(t, p.wait(t, 3)[0].Undecided, "its log ends")
				} else {
					_ = p.Process.Kill() // it goes on with another worker
					_ = p.Wait()
				}
				eventually(t, "the end of all that simrun started", func() bool { return len(p.left(family)) == 0 })
			})
		}
	}
}

func TestEveryServerRunsWhereverItsFoldersAre(t *testing.T) {
	for _, name := range []string{"redis-nx", "zk-queue", "postgres-row", "mysql-row"} {
		recipetest.Named(t, name)
	}
	base, err := os.MkdirTemp("", "t") // t.TempDir is passed over for its length alone
	require.NoError(t, err)
	defer os.RemoveAll(base)
	awkward := filepath.Join(base, `a b,c:d'$é`)
	require.NoError(t, os.Chmod(base, 0o755))
	require.NoError(t, os.Mkdir(awkward, 0o755))
	for name, env := range map[string][]string{
		"awkward paths":   {"TMPDIR=" + awkward, "XDG_CACHE_HOME=" + awkward},
		"no home or PATH": {"HOME=", "XDG_CACHE_HOME=", "PATH="},
	} {
		t.Run(name, func(t *testing.T) {
			doctor := exec.Command("simrun", "doctor")
			doctor.Env = append(os.Environ(), env...)
			output, err := doctor.CombinedOutput()
			require.NoError(t, err, string(output))
			assert.NotContains(t, string(output), "missing")
		})
	}
}
