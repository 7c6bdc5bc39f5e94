package pool

import "syscall"

// diesWithParent ends even a worker that is stopped, and cannot see its input close.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
