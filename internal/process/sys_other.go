//go:build !linux && !darwin

package process

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// supported is false, so Program.Find refuses, and no driver reaches the stubs below.
const supported = false

// Signals that package syscall lacks on some systems.
const (
	SIGSTOP = syscall.Signal(-1)
	SIGCONT = syscall.Signal(-2)
)

// Sleep waits for d.
func Sleep(d time.Duration) { time.Sleep(d) }

// Signal is not supported on this system.
func Signal(int, syscall.Signal) error { return errors.ErrUnsupported }

func fork(forkSpec) (int, error)                   { return 0, errors.ErrUnsupported }
func reap(int) string                              { return errors.ErrUnsupported.Error() }
func isPrivate(string) bool                        { return false }
func isExecutable(string) bool                     { return false }
func mapFile(*os.File, int) ([]byte, error)        { return nil, errors.ErrUnsupported }
func unmap([]byte) error                           { return errors.ErrUnsupported }
func socketPair() (int, int, error)                { return 0, 0, errors.ErrUnsupported }
func connectUnix(string) (int, error)              { return 0, errors.ErrUnsupported }
func connectPort(int) (int, error)                 { return 0, errors.ErrUnsupported }
func listenLoopback() (int, int, error)            { return 0, 0, errors.ErrUnsupported }
func acceptFD(int) (int, error)                    { return 0, errors.ErrUnsupported }
func listenUnix(string) (int, error)               { return 0, errors.ErrUnsupported }
func shutDownWrites(int)                           {}
func peerName(int) string                          { return "" }
func canBind(int) bool                             { return false }
func readFD(int, []byte) (int, error)              { return 0, errors.ErrUnsupported }
func writeFD(int, []byte) (int, error)             { return 0, errors.ErrUnsupported }
func closeFD(int)                                  {}
func pollFDs([]int, bool, Deadline) ([]int, error) { return nil, errors.ErrUnsupported }
