package report

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"
)

// Write replaces a file in one step, and makes its folder if need be. A new file
// has the permissions that the umask leaves, and an old one keeps its own. A
// link, a pipe or a device is written through, and stays what it is.
func Write(path string, data []byte) error {
	old, err := os.Lstat(path)
	if err == nil && !old.Mode().IsRegular() {
		return writeThrough(path, data)
	}
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if old != nil {
		err = temp.Chmod(old.Mode())
	}
	_, writeErr := temp.Write(data)
	err = errors.Join(err, writeErr, temp.Sync(), temp.Close())
	if err != nil {
		return aboutPath(err, path)
	}
	return atomic.ReplaceFile(temp.Name(), path)
}

func writeThrough(path string, data []byte) error {
	// Opening standard output afresh would write over what has been printed to a file.
	target, _ := os.Stat(path)
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		open, _ := stream.Stat()
		if os.SameFile(target, open) {
			_, err := stream.Write(data)
			return err
		}
	}
	return os.WriteFile(path, data, 0o666)
}

func createBeside(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	temp, err := create(filepath.Join(dir, ".locksim-"+rand.Text()))
	return temp, aboutPath(err, path)
}

func create(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// aboutPath rewrites an error about a temporary file so that it names path, the file that was wanted.
func aboutPath(err error, path string) error {
	var about *fs.PathError
	if errors.As(err, &about) {
		return &fs.PathError{Op: "write", Path: path, Err: about.Err}
	}
	return err
}

// Writable says why Write could not make path, if it could not. It leaves
// nothing behind, and does not open a pipe.
func Writable(path string) error {
	target, err := os.Stat(path)
	switch {
	case err == nil && target.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case err == nil && !target.Mode().IsRegular():
		return nil
	}
	entry, err := os.Lstat(path)
	if err == nil && !entry.Mode().IsRegular() {
		return linkWritable(path, target != nil)
	}
	for _, dir := range slices.Backward(missingFolders(filepath.Dir(path))) {
		defer os.Remove(dir)
	}
	probe, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// linkWritable tries the file that a link leads to, which need not exist yet.
func linkWritable(path string, exists bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	made, err := filepath.EvalSymlinks(path)
	if err == nil && !exists {
		defer os.Remove(made)
	}
	return file.Close()
}

// missingFolders returns dir and its parents, as far as they do not exist.
func missingFolders(dir string) (missing []string) {
	for ; !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	return missing
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
