//go:build !unix

package pool

import (
	"os"
	"os/exec"
)

func input() *os.File { return os.Stdin }

func sendReplies(cmd *exec.Cmd, pipe *os.File) { cmd.Stdout = pipe }

// output takes the standard output, so that a library that prints does not corrupt the replies.
func output() *os.File {
	replies := os.Stdout
	os.Stdout = os.Stderr
	return replies
}
