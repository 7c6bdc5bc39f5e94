package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// newPeerCheck admits the connections whose other end belongs to the listener's user.
func newPeerCheck(listener *net.TCPAddr) (peerCheck, error) {
	ours, err := lookUpSocket(listener.AddrPort(), netip.AddrPortFrom(netip.IPv4Unspecified(), 0))
	if err != nil {
		return nil, err
	}
	return func(peer *net.TCPAddr) (bool, error) {
		theirs, err := lookUpSocket(peer.AddrPort(), listener.AddrPort())
		if errors.Is(err, unix.ENOENT) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		// A socket that has been closed has no inode, and is listed as root's whoever
		// had it. For one that has gone the kernel may offer a listener on its port.
		connected := theirs.Inode != 0 && theirs.State != unix.BPF_TCP_LISTEN
		return connected && theirs.UID == ours.UID, nil
	}, nil
}

// The structures of sock_diag(7).
type (
	inetDiagSockID struct {
		LocalPort, RemotePort [2]byte
		Local, Remote         [16]byte
		Interface             uint32
		Cookie                uint64
	}
	inetDiagRequest struct {
		Header                          unix.NlMsghdr
		Family, Protocol, Extensions, _ uint8
		States                          uint32
		ID                              inetDiagSockID
	}
	inetDiagMessage struct {
		Family, State, Timer, Retransmits          uint8
		ID                                         inetDiagSockID
		Expires, ReadQueue, WriteQueue, UID, Inode uint32
	}
)

// lookUpSocket asks the kernel for the TCP socket with these two IPv4 ends.
func lookUpSocket(local, remote netip.AddrPort) (found inetDiagMessage, err error) {
	const anyCookie = ^uint64(0)
	request := inetDiagRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, ID: inetDiagSockID{Cookie: anyCookie}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], remote.Port())
	copy(request.ID.Local[:], local.Addr().Unmap().AsSlice())
	copy(request.ID.Remote[:], remote.Addr().Unmap().AsSlice())
	answer, err := askKernel(request)
	if err != nil {
		return found, fmt.Errorf("sock_diag: %w", err)
	}
	_, err = binary.Decode(answer, binary.NativeEndian, &found)
	return found, err
}

func askKernel(request inetDiagRequest) ([]byte, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	b, _ := binary.Append(nil, binary.NativeEndian, request) // fails only for a type with no fixed size
	if _, err := unix.Write(fd, b); err != nil {
		return nil, err
	}
	b = make([]byte, 4<<10)
	n, err := unix.Read(fd, b)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseNetlinkMessage(b[:n])
	if err != nil {
		return nil, err
	}
	answer := messages[0]
	if answer.Header.Type == unix.NLMSG_ERROR {
		return nil, syscall.Errno(-int32(binary.NativeEndian.Uint32(answer.Data)))
	}
	return answer.Data, nil
}
