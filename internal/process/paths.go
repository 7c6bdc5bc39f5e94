package process

import (
	"os"
	"path/filepath"
	"regexp"
)

// longestBase leaves room under the temporary folder for our own two levels and
// a socket's name, within the 104 bytes that macOS allows.
const longestBase = 50

// memoryBase is Linux's folder in memory.
const memoryBase = "/dev/shm"

// plainPath matches a path that can be handed to any server. No quoting serves
// them all: LD_PRELOAD splits at a space, a class path at a colon and PostgreSQL's
// list of socket folders at a comma, MariaDB's installer is a shell script, and
// Java in the C locale opens only ASCII names. So every path that this package
// gives out is plain.
var plainPath = regexp.MustCompile(`^[A-Za-z0-9_./-]+$`)

// resolve returns the path as a server that follows links would spell it. A path
// that does not exist is left for its user to report.
func resolve(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}

// tempBase is the usual temporary folder, unless its path is not plain, a socket
// under it would have too long a name, or a server that drops root could not reach it.
func tempBase() string {
	base, err := filepath.Abs(os.TempDir())
	base = resolve(base)
	if err != nil || len(base) > longestBase || !plainPath.MatchString(base) {
		return "/tmp"
	}
	for dir := base; os.Geteuid() == 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil && info.Mode()&0o001 == 0 {
			return "/tmp"
		}
	}
	return base
}
