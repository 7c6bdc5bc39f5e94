//go:build unix

package zkserver

import "syscall"

const sigStop, sigContinue = syscall.SIGSTOP, syscall.SIGCONT
