//go:build linux || darwin

package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const supported = true

// Signals that package syscall lacks on some systems.
const (
	SIGSTOP = syscall.SIGSTOP
	SIGCONT = syscall.SIGCONT
)

// Sleep waits for d of real time, while a bubble's time stands still.
func Sleep(d time.Duration) {
	for deadline := After(d); !deadline.Passed(); {
		left := unix.NsecToTimeval(int64(deadline.Left()))
		_, _ = unix.Select(0, nil, nil, nil, &left)
	}
}

// Signal sends sig to a process by its id, such as one that a child forked.
func Signal(pid int, sig syscall.Signal) error { return unix.Kill(pid, sig) }

func fork(spec forkSpec) (int, error) {
	// Linux schedules each session as a group, and the barrier can yield only to a process in its own.
	sys := &syscall.SysProcAttr{Setsid: spec.outlivesUs, Setpgid: !spec.outlivesUs}
	signalOnDeath(sys, spec.onDeath)
	if spec.owner != nil {
		sys.Credential = &syscall.Credential{Uid: uint32(spec.owner.uid), Gid: uint32(spec.owner.gid)}
	}
	return syscall.ForkExec(spec.argv[0], spec.argv, &syscall.ProcAttr{Dir: spec.dir, Env: spec.env, Files: spec.files, Sys: sys})
}

// reap returns how a child ended, or "" if it has not.
func reap(pid int) string {
	var status unix.WaitStatus
	reaped, err := retryOnEINTR(func() (int, error) { return unix.Wait4(pid, &status, unix.WNOHANG, nil) })
	switch {
	case err != nil:
		return err.Error()
	case reaped == 0:
		return ""
	case status.Signaled():
		return "signal: " + status.Signal().String()
	}
	return fmt.Sprint("exit status ", status.ExitStatus())
}

func retryOnEINTR(call func() (int, error)) (int, error) {
	for {
		n, err := call()
		if !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// isPrivate reports whether we own a folder, can write in it, and are the only ones who can.
func isPrivate(dir string) bool {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil || unix.Access(dir, unix.W_OK) != nil {
		return false
	}
	return int(stat.Uid) == os.Geteuid() && stat.Mode&0o022 == 0
}

// isExecutable is false for any file on a file system that is mounted noexec.
func isExecutable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

func mapFile(f *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func unmap(page []byte) error { return unix.Munmap(page) }

// socketPair returns a non-blocking end for us and a blocking one for a child.
func socketPair() (ours, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, 0, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds[0], fds[1], unix.SetNonblock(fds[0], true)
}

func openSocket(domain int) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(domain, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(fd)
	return fd, unix.SetNonblock(fd, true)
}

func loopback(port int) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

func connectUnix(path string) (int, error) {
	return connect(unix.AF_UNIX, &unix.SockaddrUnix{Name: path})
}

func connectPort(port int) (int, error) {
	fd, err := connect(unix.AF_INET, loopback(port))
	if err == nil {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	}
	return fd, err
}

func connect(domain int, address unix.Sockaddr) (int, error) {
	fd, err := openSocket(domain)
	if err != nil {
		return 0, err
	}
	err = unix.Connect(fd, address)
	if errors.Is(err, unix.EINPROGRESS) {
		err = finishConnect(fd)
	}
	if err != nil {
		closeFD(fd)
	}
	return fd, err
}

func finishConnect(fd int) error {
	if err := newSocket(fd).await(true, After(DefaultLimit)); err != nil {
		return err
	}
	code, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if code != 0 {
		return syscall.Errno(code)
	}
	return err
}

func canBind(port int) bool {
	fd, err := openSocket(unix.AF_INET)
	if err != nil {
		return false
	}
	defer closeFD(fd)
	return unix.Bind(fd, loopback(port)) == nil
}

func listenLoopback() (fd, port int, err error) {
	fd, err = openSocket(unix.AF_INET)
	if err != nil {
		return 0, 0, err
	}
	var bound unix.Sockaddr
	err = errors.Join(unix.Bind(fd, loopback(0)), unix.Listen(fd, 1))
	if err == nil {
		bound, err = unix.Getsockname(fd)
	}
	if err != nil {
		closeFD(fd)
		return 0, 0, err
	}
	return fd, bound.(*unix.SockaddrInet4).Port, nil
}

func acceptFD(listener int) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, peer, err := unix.Accept(listener)
	if err != nil {
		return 0, err
	}
	unix.CloseOnExec(fd)
	if _, isTCP := peer.(*unix.SockaddrInet4); isTCP {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	}
	return fd, errors.Join(err, unix.SetNonblock(fd, true))
}

func listenUnix(path string) (int, error) {
	fd, err := openSocket(unix.AF_UNIX)
	if err != nil {
		return 0, err
	}
	err = errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: path}), unix.Listen(fd, unix.SOMAXCONN))
	if err != nil {
		closeFD(fd)
	}
	return fd, err
}

func shutDownWrites(fd int) { _ = unix.Shutdown(fd, unix.SHUT_WR) }

func peerName(fd int) string {
	peer, _ := unix.Getpeername(fd)
	if named, ok := peer.(*unix.SockaddrUnix); ok {
		return named.Name
	}
	return ""
}

func readFD(fd int, b []byte) (int, error) {
	return ioResult(retryOnEINTR(func() (int, error) { return readNow(fd, b) }))
}

func writeFD(fd int, b []byte) (int, error) {
	return ioResult(retryOnEINTR(func() (int, error) { return writeNow(fd, b) }))
}

func ioResult(n int, err error) (int, error) {
	switch {
	case errors.Is(err, unix.EAGAIN):
		err = errWouldBlock
	case errors.Is(err, unix.ECONNRESET), errors.Is(err, unix.EPIPE):
		err = io.EOF
	}
	return max(n, 0), err
}

func closeFD(fd int) { _ = unix.Close(fd) }

// pollFDs returns the indexes of the descriptors that are ready by the deadline.
func pollFDs(fds []int, write bool, deadline Deadline) ([]int, error) {
	polled := make([]unix.PollFd, len(fds))
	for i, fd := range fds {
		polled[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
		if write {
			polled[i].Events = unix.POLLOUT
		}
	}
	_, err := retryOnEINTR(func() (int, error) {
		left := deadline.Left()
		if left == 0 {
			return pollNow(polled)
		}
		return unix.Poll(polled, int((left+time.Millisecond-1)/time.Millisecond))
	})
	var ready []int
	for i, p := range polled {
		if p.Revents != 0 {
			ready = append(ready, i)
		}
	}
	return ready, err
}
