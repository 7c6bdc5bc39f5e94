package process

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The offsets in struct seccomp_data. Both architectures are little-endian, so an argument starts with its low half.
const (
	callOffset, architectureOffset = 0, 4
	firstArgumentOffset            = 16
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

func confineCommand(spec forkSpec) forkSpec { return spec }

// confineThread gives the calling thread, and all that it forks, a seccomp filter. That needs no privilege.
func confineThread(network Network) error {
	if network == AnyNetwork {
		return nil
	}
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	program, err := bpf.Assemble(filter(network, architecture))
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("prctl: %w", err)
	}
	var flags uintptr
	if network == LoopbackOnly {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	if network == LoopbackOnly {
		go supervise(int(listener))
	}
	return nil
}

// filter refuses every socket that could leave the machine. For LoopbackOnly it allows those of IP,
// and has the supervisor look at each call that can name an address.
func filter(network Network, architecture uint32) []bpf.Instruction {
	const (
		allow  = unix.SECCOMP_RET_ALLOW
		refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	var program []bpf.Instruction
	load := func(offset uint32) { program = append(program, bpf.LoadAbsolute{Off: offset, Size: 4}) }
	returnIf := func(test bpf.JumpTest, value, action uint32) {
		program = append(program, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, bpf.RetConstant{Val: action})
	}
	load(architectureOffset)
	returnIf(bpf.JumpNotEqual, architecture, absent)
	load(callOffset)
	returnIf(bpf.JumpEqual, unix.SYS_IO_URING_SETUP, absent) // a ring makes sockets with no system call
	families := []uint32{unix.AF_UNIX, unix.AF_NETLINK}
	if network == LoopbackOnly {
		families = append(families, unix.AF_INET, unix.AF_INET6)
		for _, call := range []uint32{unix.SYS_CONNECT, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG} {
			returnIf(bpf.JumpEqual, call, unix.SECCOMP_RET_USER_NOTIF)
		}
	}
	returnIf(bpf.JumpNotEqual, unix.SYS_SOCKET, allow)
	load(firstArgumentOffset)
	for _, family := range families {
		returnIf(bpf.JumpEqual, family, allow)
	}
	return append(program, bpf.RetConstant{Val: refuse})
}
