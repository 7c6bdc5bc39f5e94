package unfinished

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A State says what a file in a test's folder is.
type State int

// The states.
const (
	Foreign State = iota // no Runner wrote it
	Running              // its case is running in another process, or has just ended
	Left                 // the process that wrote it is gone
)

var namePattern = regexp.MustCompile(`^` + stem + `(-\d+)?\.yaml$`)

// Inspect returns the state of a file, and its contents if it was Left. A file that
// was left may have been cut short, even to nothing.
func Inspect(path string) (State, []byte) {
	if !namePattern.MatchString(filepath.Base(path)) {
		return Foreign, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Running, nil
	}
	defer file.Close()
	if isHeld(file) || !stillAt(file, path) {
		return Running, nil
	}
	data, err := io.ReadAll(file)
	// Only the first words are compared, since Git or an editor may have changed the line ends.
	mark, _, _ := strings.Cut(header, ":")
	ours := bytes.HasPrefix(data, []byte(mark)) || strings.HasPrefix(mark, string(data))
	if err != nil || !ours {
		return Foreign, nil
	}
	return Left, data
}

// stillAt reports whether an open file has not been removed or replaced.
func stillAt(file *os.File, path string) bool {
	open, _ := file.Stat()
	there, _ := os.Stat(path)
	return os.SameFile(open, there)
}

// Remove removes a file that was Left with the given contents, unless another case has taken its name since.
func Remove(path string, contents []byte) error {
	state, now := Inspect(path)
	if state != Left || !bytes.Equal(now, contents) {
		return nil
	}
	return os.Remove(path)
}
