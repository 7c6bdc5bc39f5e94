// Package report writes findings' files. Each is written atomically, and none
// takes the place of another finding's.
package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/search/seedfile"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN_+-]+`)

// Name makes a file's name from any text.
func Name(parts ...string) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(strings.Join(parts, "-"), "-"), "-")
	return fmt.Sprintf("%.120s", name)
}

// Stem is a file's name, without its folder and its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Seeds returns the paths of the schedules in a folder, which need not exist.
func Seeds(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if slices.Contains([]string{seedExt, ".yml"}, strings.ToLower(filepath.Ext(entry.Name()))) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// ReadSeed reads a saved or typed schedule. Its errors name the file.
func ReadSeed(path string) (seedfile.File, error) {
	in, err := os.Open(path)
	if err != nil {
		return seedfile.File{}, err
	}
	defer in.Close()
	file, err := seedfile.Decode(in)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return file, err
}
