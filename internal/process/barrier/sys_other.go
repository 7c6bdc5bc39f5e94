//go:build !linux

package barrier

import (
	"errors"
	"sync/atomic"
	"syscall"
	"time"
)

// process.Program.CanSimulate refuses on these systems, so none of this is reached.

type (
	task struct {
		tid                  int
		timed                string
		slot                 *slot
		seenWith, parkedWith int32
	}
	threadCount struct{}
	newestTask  struct{}
)

func waitWhile(*atomic.Int32, int32, time.Duration) {}
func wakeWaiter(*atomic.Int32)                      {}
func yield()                                        {}
func signalTask(int, int, syscall.Signal) error     { return errors.ErrUnsupported }
func openTask(int, int) (*task, error)              { return nil, errors.ErrUnsupported }
func currentCore() int                              { return 0 }
func (*task) confine(int)                           {}
func (*task) close()                                {}
func (*task) state(bool) taskState                  { return ended }
func (*task) stateByStat() taskState                { return ended }
func (*task) name() string                          { return "" }
func (*task) children() []int                       { return nil }
func threads(int) []int                             { return nil }
func cpuTime(int) time.Duration                     { return 0 }
func openThreadCount(int) threadCount               { return threadCount{} }
func (*threadCount) changed() bool                  { return false }
func (*threadCount) close()                         {}
func openNewestTask() newestTask                    { return newestTask{} }
func (*newestTask) changed() bool                   { return false }
func (*newestTask) accept()                         {}
func (*newestTask) close()                          {}
