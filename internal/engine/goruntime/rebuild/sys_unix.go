//go:build linux || darwin

package rebuild

import (
	"os"

	"golang.org/x/sys/unix"
)

const supported = true

// isPrivate reports whether we own a folder, can write in it, and are the only ones who can.
func isPrivate(dir string) bool {
	var stat unix.Stat_t
	writable := unix.Stat(dir, &stat) == nil && unix.Access(dir, unix.W_OK) == nil
	return writable && int(stat.Uid) == os.Geteuid() && stat.Mode&0o022 == 0
}
