package rebuild

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// inspect takes the process's folder from PWD, since the system tells it only to C.
func inspect(pid int) (process, error) {
	// The reply is the number of arguments, the executable's path, padding, the arguments and the environment.
	reply, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return process{}, err
	}
	malformed := errors.New("kern.procargs2 is cut short")
	if len(reply) < 4 {
		return process{}, malformed
	}
	count := int(binary.NativeEndian.Uint32(reply))
	_, rest, _ := strings.Cut(string(reply[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if len(words) < count {
		return process{}, malformed
	}
	env := words[count:]
	end := slices.Index(env, "")
	if end >= 0 {
		env = env[:end]
	}
	return process{args: words[:count], env: env, dir: lookup(env, "PWD")}, nil
}

func debugged() bool {
	const traced = 0x800 // P_TRACED
	info, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	return err == nil && info.Proc.P_flag&traced != 0
}

func image(executable string) string { return executable }
