package workers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each body has the call on the line marked "here", and the code that must keep it in one process on the line marked "later".
func TestWhatFollowsACheck(t *testing.T) {
	for name, body := range map[string]string{
		"nothing": `p := protocol()
			sim.Check(t, p) // here`,
		"the lock's own defers": `open := func() { defer mu.Unlock(); n.Cleanup(stop) }
			sim.Check(t, sim.Protocol{ // here
				Open: func() { defer mu.Unlock(); opens++ },
			})`,
		"other checks": `sim.Check(t, a) // here
			sim.Check(t, b)
			for _, p := range rest {
				t.Run(p.Name, func(t *testing.T) { t.Parallel(); sim.Check(t, p) })
			}`,
		"an earlier subtest's defer": `t.Run("a", func(t *testing.T) { defer stop() })
			t.Run("b", func(t *testing.T) { sim.Check(t, p) }) // here`,
		"an assertion": `sim.Check(t, p) // here
			assert.LessOrEqual(t, opens, 100) // later`,
		"an assertion on the same line": `sim.Check(t, p); require.Zero(t, opens) // here, later`,
		"an assertion between checks": `sim.Check(t, a) // here
			if opens > 100 { t.Fail() } // later
			sim.Check(t, b)`,
		"another package's Check": `sim.Check(t, p) // here
			quick.Check(fewOpens, nil) // later`,
		"a result": `sim.Check(t, p) // here
			return opens // later`,
		"the parent's assertion": `t.Run("a", func(t *testing.T) {
				sim.Check(t, p) // here
			})
			assert.Zero(t, opens) // later`,
		"a subtest that asserts": `sim.Check(t, p) // here
			t.Run("count", func(t *testing.T) { assert.Zero(t, opens) }) // later`,
		"a defer": `defer func() { assert.Zero(t, opens) }() // later
			sim.Check(t, p) // here`,
		"the parent's cleanup": `t.Cleanup(verify) // later
			t.Run("a", func(t *testing.T) { sim.Check(t, p) }) // here`,
	} {
		t.Run(name, func(t *testing.T) {
			source := "package p\nfunc TestLock(t *testing.T) {\n" + body + "\n}\nfunc TestOther(t *testing.T) { t.Fail() }\n"
			lineOf := func(mark string) int {
				before, _, _ := strings.Cut(source, mark)
				return 1 + strings.Count(before, "\n")
			}
			file := filepath.Join(t.TempDir(), "lock_test.go")
			require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
			err := goesOnAfter("Check", file, lineOf("// here"))
			if !strings.Contains(body, "later") {
				require.NoError(t, err)
				return
			}
			assert.ErrorContains(t, err, fmt.Sprintf("lock_test.go:%d runs after it", lineOf("later")))
		})
	}
}

func TestATestThatCannotBeReadMayGoOn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock_test.go")
	require.ErrorContains(t, goesOnAfter("Check", file, 2), "cannot be read")
	require.NoError(t, os.WriteFile(file, []byte("package p\nfunc TestLock(t *testing.T) { check(t, p) }\n"), 0o600))
	require.ErrorContains(t, goesOnAfter("Check", file, 2), "lock_test.go:2 does not show")
}
