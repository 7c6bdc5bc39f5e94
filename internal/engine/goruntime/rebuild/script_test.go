//go:build linux

package rebuild

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
)

// The fixture's module path is below ours, so that it may import internal packages.
const (
	ourModule     = "github.com/locksim/locksim"
	fixtureModule = ourModule + "/fixture"
)

// Each script runs the real go command on the module in testdata/fixture.txtar. It has a cache
// of patched builds to itself, and shares go's own cache, so only a first run compiles much.
func TestScripts(t *testing.T) {
	fixture, err := txtar.ParseFile("testdata/fixture.txtar")
	require.NoError(t, err)
	root := goOutput(t, "list", "-m", "-f", "{{.Dir}}")
	requirements := goOutput(t, "list", "-m", "-f", "require {{.Path}} {{.Version}}",
		"github.com/gofrs/flock", "github.com/natefinch/atomic", "golang.org/x/sys")
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	require.NoError(t, err)
	goMod := fmt.Sprintf("module %s\ngo 1.26.0\n%s\nrequire %s v0.0.0\nreplace %[3]s => %q\n", fixtureModule, requirements, ourModule, root)
	fixture.Files = append(fixture.Files, txtar.File{Name: "go.mod", Data: []byte(goMod)}, txtar.File{Name: "go.sum", Data: sums})

	settings := []string{"GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=", "GOENV=off", "FIXTURE=" + fixtureModule, "LOCKSIM=" + root}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOROOT", "GOPATH", "GOSUMDB"} {
		settings = append(settings, name+"="+goOutput(t, "env", name))
	}
	settings = append(settings, "USUAL_GOPROXY="+goOutput(t, "env", "GOPROXY"))

	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, settings...)
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			return txtar.Write(fixture, env.WorkDir)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"binaries": binaries, "publish": publish},
	})
}

func goOutput(t *testing.T, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

// binaries N checks that the cache has N patched builds.
func binaries(ts *testscript.TestScript, _ bool, args []string) {
	found, err := filepath.Glob(filepath.Join(ts.Getenv("XDG_CACHE_HOME"), "locksim", "rebuilt", "*", "patched"))
	ts.Check(err)
	if strconv.Itoa(len(found)) != args[0] {
		ts.Fatalf("the cache has %d binaries, not %s", len(found), args[0])
	}
}

// publish DIR PROXY makes a folder version v1.0.0 of our module, in a module proxy of plain files.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	source, versions := ts.MkAbs(args[0]), filepath.Join(ts.MkAbs(args[1]), ourModule, "@v")
	ts.Check(os.MkdirAll(versions, 0o700))
	files := map[string]string{"list": "v1.0.0\n", "v1.0.0.info": `{"Version":"v1.0.0"}`, "v1.0.0.mod": ts.ReadFile(filepath.Join(source, "go.mod"))}
	for name, text := range files {
		ts.Check(os.WriteFile(filepath.Join(versions, name), []byte(text), 0o600))
	}
	file, err := os.Create(filepath.Join(versions, "v1.0.0.zip"))
	ts.Check(err)
	defer file.Close()
	archive := zip.NewWriter(file)
	ts.Check(filepath.WalkDir(source, func(path string, d os.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		member, err := archive.Create(ourModule + "@v1.0.0" + strings.TrimPrefix(path, source))
		if err == nil {
			_, err = member.Write([]byte(ts.ReadFile(path)))
		}
		return err
	}))
	ts.Check(archive.Close())
}
