package engine

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// newPeerCheck admits the connections whose other end this process opened.
func newPeerCheck(listener *net.TCPAddr) (peerCheck, error) {
	return func(peer *net.TCPAddr) (bool, error) {
		rows, err := tcpTable()
		return slices.ContainsFunc(rows, func(row tcpRow) bool {
			return row.Local.is(peer) && row.Remote.is(listener) && int(row.Process) == os.Getpid()
		}), err
	}, getExtendedTCPTable.Find()
}

// A tcpRow is a MIB_TCPROW_OWNER_PID.
type tcpRow struct {
	State         uint32
	Local, Remote tcpEnd
	Process       uint32
}

type tcpEnd struct{ IP, Port [4]byte }

func (e tcpEnd) is(addr *net.TCPAddr) bool {
	return addr.IP.Equal(e.IP[:]) && int(binary.BigEndian.Uint16(e.Port[:])) == addr.Port
}

var getExtendedTCPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")

// tcpTable lists the machine's IPv4 connections.
func tcpTable() ([]tcpRow, error) {
	const ownerPIDConnections = 4
	for size := uint32(16 << 10); ; {
		table := make([]byte, size)
		status, _, _ := getExtendedTCPTable.Call(
			uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, windows.AF_INET, ownerPIDConnections, 0)
		errno := syscall.Errno(status)
		switch errno {
		case windows.ERROR_INSUFFICIENT_BUFFER: // size is now what it needs
		case windows.ERROR_SUCCESS:
			rows := make([]tcpRow, binary.NativeEndian.Uint32(table))
			_, err := binary.Decode(table[4:], binary.NativeEndian, rows)
			return rows, err
		default:
			return nil, fmt.Errorf("GetExtendedTcpTable: %w", errno)
		}
	}
}
