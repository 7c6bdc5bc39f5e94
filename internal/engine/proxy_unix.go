//go:build unix && !linux

package engine

import (
	"net"
	"os"
	"strconv"
	"syscall"
)

// newPeerCheck admits the connections whose other end is one of this process's
// own descriptors, since these systems have no call that gives a socket's user.
func newPeerCheck(listener *net.TCPAddr) (peerCheck, error) {
	return func(peer *net.TCPAddr) (bool, error) {
		names, err := descriptors()
		for _, name := range names {
			fd, _ := strconv.Atoi(name)
			local, _ := syscall.Getsockname(fd)
			remote, _ := syscall.Getpeername(fd)
			if sameAddress(local, peer) && sameAddress(remote, listener) {
				return true, nil
			}
		}
		return false, err
	}, nil
}

func descriptors() ([]string, error) {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

func sameAddress(a syscall.Sockaddr, b *net.TCPAddr) bool {
	inet, ok := a.(*syscall.SockaddrInet4)
	return ok && inet.Port == b.Port && b.IP.Equal(inet.Addr[:])
}
