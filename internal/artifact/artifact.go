// Package artifact writes a finding's files, each atomically.
package artifact

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/lanes"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// Paths are the files of one finding.
type Paths struct{ Seed, History, Report string }

var unsafeInName = regexp.MustCompile(`[^\pL\pN_+-]+`)

// Name makes a file's name from any text.
func Name(parts ...string) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(strings.Join(parts, "-"), "-"), "-")
	return fmt.Sprintf("%.120s", name)
}

// At returns the paths that share one base name in dir.
func At(dir, base string) Paths {
	stem := filepath.Join(dir, base)
	return Paths{Seed: stem + ".yaml", History: stem + ".jsonl", Report: stem + ".html"}
}

// Save writes those of f's files that have a path. replay is the command that runs it again.
func Save(paths Paths, f *search.Finding, replay string) error {
	if paths.Seed != "" {
		if err := Write(paths.Seed, schedule.Encode(f.Seed)); err != nil {
			return err
		}
	}
	if paths.History != "" {
		if err := SaveHistory(paths.History, f.History); err != nil {
			return err
		}
	}
	if paths.Report == "" {
		return nil
	}
	return SaveReport(paths.Report, f, lanes.New(f.History, f.Lock), replay)
}

// SaveHistory writes a history's file.
func SaveHistory(path string, h history.History) error {
	var out bytes.Buffer
	if err := history.Encode(&out, h); err != nil {
		return err
	}
	return Write(path, out.Bytes())
}

// Write replaces a file in one step, and makes its folder if need be.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

// ReadSeed reads a saved or typed schedule. Its errors name the file.
func ReadSeed(path string) (schedule.File, error) {
	in, err := os.Open(path)
	if err != nil {
		return schedule.File{}, err
	}
	defer in.Close()
	file, err := schedule.Decode(in)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return file, err
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command writes a command line that a POSIX shell would split into args.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; !plainWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
