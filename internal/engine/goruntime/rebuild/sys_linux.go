package rebuild

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

func inspect(pid int) (process, error) {
	proc := fmt.Sprintf("/proc/%d/", pid)
	args, argsErr := os.ReadFile(proc + "cmdline")
	env, envErr := os.ReadFile(proc + "environ")
	dir, dirErr := os.Readlink(proc + "cwd")
	return process{args: terminated(args), env: terminated(env), dir: dir}, errors.Join(argsErr, envErr, dirErr)
}

// terminated returns the strings of a list in which each ends with a zero byte.
func terminated(list []byte) []string {
	parts := strings.Split(string(list), "\x00")
	return parts[:len(parts)-1]
}

var tracerPid = regexp.MustCompile(`TracerPid:\s*([1-9]\d*)`)

// debugged reports whether this process is traced by anything but strace, which follows an exec.
func debugged() bool {
	status, _ := os.ReadFile("/proc/self/status") // without /proc, no tracer is known
	match := tracerPid.FindSubmatch(status)
	if match == nil {
		return false
	}
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%s/comm", match[1]))
	return string(name) != "strace\n"
}

// image returns a path to the binary that is running, even if its file has been replaced since.
func image(executable string) string {
	const own = "/proc/self/exe"
	if _, err := os.Stat(own); err != nil {
		return executable
	}
	return own
}
