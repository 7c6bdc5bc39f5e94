package rebuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/locksim/locksim/internal/engine/goruntime/patch"
)

// An overlay is the file that go's -overlay flag names.
type overlay struct {
	Replace map[string]string
}

// userOverlay returns the overlay that a plan already has, or an empty one.
func userOverlay(p plan) (overlay, error) {
	own := overlay{Replace: map[string]string{}}
	name := flagValue(p.flags, "overlay")
	if name == "" {
		return own, nil
	}
	text, err := os.ReadFile(resolve(p.dir, name))
	if err == nil {
		err = json.Unmarshal(text, &own)
	}
	if err != nil {
		return overlay{}, fmt.Errorf("the build's -overlay cannot be read: %w", err)
	}
	return own, nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// WriteOverlay writes in dir the patch for the Go that built the running program. It returns
// the file to give to go's -overlay, for a program that must have the patch from the start.
func WriteOverlay(ctx context.Context, dir string) (string, error) {
	tools, err := findToolchain(ctx)
	if err != nil {
		return "", err
	}
	return writeOverlay(dir, tools, plan{})
}

// writeOverlay writes in dir an overlay of both the patch and the plan's own, and returns its path.
func writeOverlay(dir string, tools toolchain, p plan) (string, error) {
	files, err := patch.Apply(tools.GOROOT)
	if err != nil {
		return "", fmt.Errorf("the patch does not fit %s: %w", tools.GOVERSION, err)
	}
	own, err := userOverlay(p)
	if err != nil {
		return "", err
	}
	both := overlay{Replace: map[string]string{}}
	for name, text := range files {
		backing := filepath.Join(dir, "src", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(backing), 0o700), os.WriteFile(backing, text, 0o600)); err != nil {
			return "", cacheError(err)
		}
		both.Replace[filepath.Join(tools.GOROOT, "src", name)] = backing
	}
	for name, backing := range own.Replace {
		if _, patched := both.Replace[resolve(p.dir, name)]; patched {
			return "", fmt.Errorf("the build's -overlay replaces %s, which the patch must change", name)
		}
		both.Replace[name] = backing
	}
	text, _ := json.Marshal(both) // strings always encode
	path := filepath.Join(dir, "overlay.json")
	return path, cacheError(os.WriteFile(path, text, 0o600))
}
