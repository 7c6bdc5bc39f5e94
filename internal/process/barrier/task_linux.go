package barrier

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A task is the kernel's view of one thread.
type task struct {
	pid, tid int
	core     int // to which it is confined, or -1
	// The files of that name in /proc. syscall is -1 if we may not read it, as of another user's task.
	stat, syscall, childList int
	// timed names the system call in which it was last seen asleep, if that has a timeout.
	timed string
	slot  *slot // nil until it is known to have one
	// seenWith is the ticket of the wait in which it was last seen asleep, if it was parked. parkedWith is that as of the last quiet.
	seenWith, parkedWith int32
}

func openProc(format string, args ...any) (int, error) {
	return unix.Open(fmt.Sprintf(format, args...), unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

// readProc reads a file from its start, and returns zero if it cannot. It does not block, so Go's scheduler need not know of it.
func readProc(fd int, text []byte) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_PREAD64, uintptr(fd), uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

func openTask(pid, tid int) (*task, error) {
	stat, err := openProc("/proc/%d/task/%d/stat", pid, tid)
	if err != nil {
		return nil, err
	}
	t := &task{pid: pid, tid: tid, core: -1, stat: stat}
	t.syscall, _ = openProc("/proc/%d/task/%d/syscall", pid, tid)
	t.childList, _ = openProc("/proc/%d/task/%d/children", pid, tid)
	return t, nil
}

func (t *task) close() { _, _, _ = unix.Close(t.stat), unix.Close(t.syscall), unix.Close(t.childList) }

// state needs two files. A task is marked as sleeping a moment before it leaves its processor, and may yet go on: a read
// of syscall waits until it has left. But only stat shows one that waits for a disk, or whose waking is on its way to another processor.
// The first is enough for a task that is in a known wait, if the caller knows that nothing has woken it.
func (t *task) state(unwoken bool) taskState {
	var text [192]byte // the call's number, its six arguments, and two registers
	t.timed = ""
	n := readProc(t.syscall, text[:])
	number, arguments, _ := bytes.Cut(text[:n], []byte(" "))
	if string(number) == "running\n" {
		return awake
	}
	call, err := strconv.Atoi(string(number))
	w, known := waits[call]
	known = known && err == nil
	if known && w.hasTimeout(arguments) {
		t.timed = w.name
	}
	if known && unwoken {
		return asleep
	}
	return t.stateByStat()
}

func (t *task) stateByStat() taskState {
	var text [64]byte // the id, a name of up to 15 bytes in brackets, the state
	n := readProc(t.stat, text[:])
	if n == 0 {
		return ended
	}
	switch text[bytes.LastIndexByte(text[:n], ')')+2] {
	case 'S':
		return asleep
	case 'Z', 'X':
		return ended
	}
	return awake
}

// name is the thread's own, for messages.
func (t *task) name() string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", t.pid, t.tid))
	return strings.TrimSpace(string(name))
}

// children returns the processes that the task has started. A listing passes over the child that follows
// one which is reaped meanwhile. It still has the one that was reaped, and so differs from the next.
func (t *task) children() []int {
	var pids []int
	for {
		again := t.listChildren()
		if slices.Equal(pids, again) {
			return pids
		}
		pids = again
	}
}

func (t *task) listChildren() (pids []int) {
	var text [4 << 10]byte
	for word := range bytes.FieldsSeq(text[:readProc(t.childList, text[:])]) {
		pid, _ := strconv.Atoi(string(word))
		pids = append(pids, pid)
	}
	return pids
}

// A wait is a system call in which a task sleeps.
type wait struct {
	name string
	// timeout is the index of the argument that limits it: a pointer or, with millis, a number that is negative for none.
	timeout int
	millis  bool
}

var waits = map[int]wait{
	unix.SYS_FUTEX:           {name: "futex", timeout: 3},
	unix.SYS_PPOLL:           {name: "ppoll", timeout: 2},
	unix.SYS_PSELECT6:        {name: "pselect", timeout: 4},
	unix.SYS_EPOLL_PWAIT:     {name: "epoll_pwait", timeout: 3, millis: true},
	unix.SYS_EPOLL_PWAIT2:    {name: "epoll_pwait2", timeout: 3},
	unix.SYS_NANOSLEEP:       {name: "nanosleep", timeout: 0},
	unix.SYS_CLOCK_NANOSLEEP: {name: "clock_nanosleep", timeout: 2},
	unix.SYS_RT_SIGTIMEDWAIT: {name: "sigtimedwait", timeout: 2},
}

func (w wait) hasTimeout(arguments []byte) bool {
	for range w.timeout {
		_, arguments, _ = bytes.Cut(arguments, []byte(" "))
	}
	hex, _, _ := bytes.Cut(arguments, []byte(" "))
	value, _ := strconv.ParseUint(string(bytes.TrimPrefix(hex, []byte("0x"))), 16, 64)
	if w.millis {
		return int32(value) >= 0
	}
	return value != 0
}

// threads returns the ids of all of a process's threads. A listing passes over the thread that follows one
// which ends meanwhile, so it counts only if the next is the same, and there were just so many threads in between.
func threads(pid int) []int {
	folder := fmt.Sprintf("/proc/%d/task", pid)
	for ids := listThreads(folder); ; {
		var stat unix.Stat_t
		if len(ids) == 0 || unix.Stat(folder, &stat) != nil {
			return nil
		}
		again := listThreads(folder)
		if int(stat.Nlink) == ownLinks+len(ids) && slices.Equal(ids, again) {
			return ids
		}
		ids = again
	}
}

// ownLinks is the link count of a folder that has no other in it.
const ownLinks = 2

func listThreads(folder string) []int {
	entries, _ := os.ReadDir(folder)
	ids := make([]int, len(entries))
	for i, entry := range entries {
		ids[i], _ = strconv.Atoi(entry.Name())
	}
	return ids
}

// cpuTime returns how long all of a process's threads have run, or zero if it has gone.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano())
}

// A threadCount follows the number of a process's threads, which is in the link count of its folder of tasks.
type threadCount struct {
	folder int
	links  uint64
}

func openThreadCount(pid int) threadCount {
	folder, _ := openProc("/proc/%d/task", pid)
	return threadCount{folder: folder}
}

// changed reports whether the count differs from that at the last call.
func (c *threadCount) changed() bool {
	var stat unix.Stat_t
	_ = unix.Fstat(c.folder, &stat)
	before := c.links
	c.links = uint64(stat.Nlink) //nolint:unconvert // its type depends on the architecture
	return c.links != before
}

func (c *threadCount) close() { _ = unix.Close(c.folder) }

// A newestTask follows the id that the kernel last gave out, with which /proc/loadavg ends.
type newestTask struct {
	file           int
	seen, accepted string
}

func openNewestTask() newestTask {
	file, _ := openProc("/proc/loadavg")
	return newestTask{file: file}
}

// changed reports whether the id differs from the one that was accepted.
func (t *newestTask) changed() bool {
	var text [128]byte
	line := text[:readProc(t.file, text[:])]
	id := line[bytes.LastIndexByte(line, ' ')+1:]
	if string(id) != t.seen {
		t.seen = string(id)
	}
	return t.seen != t.accepted
}

// accept takes the id that changed last saw.
func (t *newestTask) accept() { t.accepted = t.seen }

func (t *newestTask) close() { _ = unix.Close(t.file) }
