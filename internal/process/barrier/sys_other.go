//go:build !linux

package barrier

import (
	"errors"
	"sync/atomic"
	"syscall"
	"time"
)

// process.Program.CanSimulate refuses on these systems, so none of this is reached.

type task struct{}

func waitWhile(*atomic.Int32, int32, time.Duration) {}
func wakeWaiter(*atomic.Int32)                      {}
func yield()                                        {}
func (*slot) signal(syscall.Signal)                 {}
func openTask(int, int) (task, error)               { return task{}, errors.ErrUnsupported }
func (task) close()                                 {}
func (task) status() (asleep, exists bool)          { return false, false }
func threads(int) []int                             { return nil }
