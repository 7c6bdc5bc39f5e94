package process

import (
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The structures of seccomp_unotify(2).
type (
	notification struct {
		id           uint64
		pid, _       uint32
		call         int32
		architecture uint32
		_            uint64
		arguments    [6]uint64
	}
	notificationAnswer struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// supervise answers for the children of the LoopbackOnly filter, for as long as this process lives. It
// guards against a program's mistakes, and not against one that changes an address while it is being looked at.
func supervise(listener int) {
	for {
		var n notification
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno == unix.EINTR || errno == unix.ENOENT {
			continue
		}
		if errno != 0 {
			closeFD(listener) // the calls then fail
			return
		}
		answer := notificationAnswer{id: n.id, errno: -int32(unix.ENETUNREACH)}
		if n.staysOnLoopback() {
			answer = notificationAnswer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

func (n *notification) staysOnLoopback() bool {
	const mmsghdrSize, mostMessages = 64, 1024
	a := n.arguments
	switch n.call {
	case unix.SYS_CONNECT:
		return n.isLocal(a[1], a[2])
	case unix.SYS_SENDTO:
		return n.isLocal(a[4], a[5])
	case unix.SYS_SENDMSG:
		return n.messageIsLocal(a[1])
	}
	for i := range min(a[2], mostMessages) {
		if !n.messageIsLocal(a[1] + i*mmsghdrSize) {
			return false
		}
	}
	return true
}

// messageIsLocal looks at a struct msghdr, which starts with an address and its length.
func (n *notification) messageIsLocal(at uint64) bool {
	var header [12]byte
	return n.read(at, header[:]) && n.isLocal(binary.NativeEndian.Uint64(header[:]), uint64(binary.NativeEndian.Uint32(header[8:])))
}

// isLocal looks at a struct sockaddr, which may be absent. A name server on loopback is not local, since it would ask another.
func (n *notification) isLocal(at, size uint64) bool {
	const nameServerPort = 53
	var raw [unix.SizeofSockaddrInet6]byte
	if at == 0 || size == 0 {
		return true
	}
	if !n.read(at, raw[:min(size, uint64(len(raw)))]) {
		return false
	}
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:]))
	default:
		return true
	}
	return address.IsLoopback() && binary.BigEndian.Uint16(raw[2:]) != nameServerPort
}

// read fills b from the memory of the process that made the call.
func (n *notification) read(at uint64, b []byte) bool {
	local := unix.Iovec{Base: &b[0]}
	local.SetLen(len(b))
	got, err := unix.ProcessVMReadv(int(n.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(at), Len: len(b)}}, 0)
	return err == nil && got == len(b)
}
