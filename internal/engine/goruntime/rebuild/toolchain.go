package rebuild

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
)

// A toolchain is an installation of Go, as go env describes it.
type toolchain struct {
	GOROOT, GOVERSION, GOMODCACHE, GOFLAGS string
}

// findToolchain returns the release of Go that built the running program. It downloads nothing.
func findToolchain(ctx context.Context) (toolchain, error) {
	wanted := release(runtime.Version())
	original, err := describeRoot(ctx, compiledRoot())
	if err == nil && release(original.GOVERSION) == wanted {
		return original, nil
	}
	usual, err := describe(ctx, "go", os.Getenv("GOROOT"))
	if err != nil {
		return toolchain{}, fmt.Errorf("rebuilding with the patch needs %s, and there is no go command that works: %w", wanted, err)
	}
	if release(usual.GOVERSION) == wanted {
		return usual, nil
	}
	module := fmt.Sprintf("toolchain@v0.0.1-%s.%s-%s", wanted, runtime.GOOS, runtime.GOARCH)
	downloaded, err := describeRoot(ctx, filepath.Join(usual.GOMODCACHE, "golang.org", module))
	if err != nil {
		return toolchain{}, fmt.Errorf("the program was built with %s, and the go command here is %s", wanted, usual.GOVERSION)
	}
	return downloaded, nil
}

// release returns a version of Go without the experiments that may follow it.
func release(version string) string {
	version, _, _ = strings.Cut(version, " ")
	version, _, _ = strings.Cut(version, "-X:")
	return version
}

// compiledRoot returns the GOROOT that the program was built from. Under -trimpath it is not an absolute path.
func compiledRoot() string {
	pc := reflect.ValueOf(runtime.Gosched).Pointer()
	file, _ := runtime.FuncForPC(pc).FileLine(pc)
	return filepath.Join(file, "..", "..", "..")
}

func describeRoot(ctx context.Context, root string) (toolchain, error) {
	if !filepath.IsAbs(root) {
		return toolchain{}, os.ErrNotExist
	}
	return describe(ctx, filepath.Join(root, "bin", "go"), root)
}

func describe(ctx context.Context, command, root string) (toolchain, error) {
	cmd := exec.CommandContext(ctx, command, "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS")
	cmd.Dir = "/" // outside any module, which might ask for a later release
	cmd.Env = append(os.Environ(), "GOROOT="+root, "GOTOOLCHAIN=local", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		return toolchain{}, err
	}
	var tools toolchain
	err = json.Unmarshal(out, &tools)
	return tools, err
}

// command returns a go command that uses this toolchain, only the flags in args, and only the
// modules that are on this machine.
func (t toolchain) command(ctx context.Context, args ...string) *exec.Cmd {
	downloads := url.URL{Scheme: "file", Path: filepath.Join(t.GOMODCACHE, "cache", "download")}
	cmd := exec.CommandContext(ctx, filepath.Join(t.GOROOT, "bin", "go"), args...)
	cmd.Env = append(os.Environ(), "GOROOT="+t.GOROOT, "GOTOOLCHAIN=local",
		"GOFLAGS= ", // if it were empty, go would take the one from go env -w
		"GOPROXY="+downloads.String(), "GONOPROXY=none", "GOSUMDB=off")
	return cmd
}

// overlayable returns the toolchain under a name whose files an overlay may replace. Go refuses
// that in the module cache, where it downloads toolchains, so such a one gets a link in dir.
func (t toolchain) overlayable(dir string) (toolchain, error) {
	if !within(t.GOMODCACHE, t.GOROOT) {
		return t, nil
	}
	link := filepath.Join(dir, "goroot")
	if err := os.Symlink(t.GOROOT, link); err != nil && !os.IsExist(err) {
		return toolchain{}, err
	}
	t.GOROOT = link
	return t, nil
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
