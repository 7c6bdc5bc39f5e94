//go:build !linux

package pool

import "syscall"

// These systems have no parent-death signal, so a worker ends when its input closes.
func diesWithParent() *syscall.SysProcAttr { return nil }
