//go:build unix

package pool

import (
	"os"
	"os/exec"
	"syscall"
)

// input returns the standard input, for Go's poller to wait on. A worker has one processor, which a
// goroutine that waited in the kernel would keep from the case for 10 to 20 ms.
func input() *os.File {
	_ = syscall.SetNonblock(syscall.Stdin, true) // if that fails, so does the first read
	return os.NewFile(uintptr(syscall.Stdin), "stdin")
}

// replyDescriptor is the first of exec.Cmd's ExtraFiles. Replies have a pipe of their own, since a program may print before it serves.
const replyDescriptor = 3

// sendReplies has the worker that cmd starts send its replies to a pipe.
func sendReplies(cmd *exec.Cmd, pipe *os.File) { cmd.ExtraFiles = []*os.File{pipe} }

// output returns the worker's end of that pipe, which its servers must not keep open.
func output() *os.File {
	syscall.CloseOnExec(replyDescriptor)
	return os.NewFile(replyDescriptor, "replies")
}
