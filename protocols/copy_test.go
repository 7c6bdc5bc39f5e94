package protocols_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
)

// A reader copies a family's folder, less its catalogue and its tests, into a
// module of their own. Go refuses any import of our internal packages there.
func TestTheLocksCompileInAnotherModule(t *testing.T) {
	const locksim = "github.com/locksim/locksim"
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	module := t.TempDir()
	copyFile := func(path string) {
		content, err := os.ReadFile(filepath.Join(root, path))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Join(module, filepath.Dir(path)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(module, path), content, 0o644))
	}
	goCommand := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = module
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}

	sources, err := filepath.Glob("*/*.go")
	require.NoError(t, err)
	for _, path := range sources {
		if filepath.Base(path) != "catalogue.go" && !strings.HasSuffix(path, "_test.go") {
			copyFile(filepath.Join("protocols", path))
		}
	}
	for _, r := range recipe.All() {
		require.FileExists(t, filepath.Join(module, r.Source), "the source of %s", r.Name)
	}
	copyFile("go.mod")
	copyFile("go.sum")
	goCommand("mod", "edit", "-module=example.com/reader", "-require="+locksim+"@v0.0.0", "-replace="+locksim+"="+root)
	goCommand("build", "./...")
}
