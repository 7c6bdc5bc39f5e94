package process

import "syscall"

// macOS has no parent-death signal, so there the guard alone ends our children.
func signalOnDeath(*syscall.SysProcAttr, syscall.Signal) {}
