package barrier

import "golang.org/x/sys/unix"

// The older forms, which later architectures lack.
func init() {
	waits[unix.SYS_POLL] = wait{name: "poll", timeout: 2, millis: true}
	waits[unix.SYS_SELECT] = wait{name: "select", timeout: 4}
	waits[unix.SYS_EPOLL_WAIT] = wait{name: "epoll_wait", timeout: 3, millis: true}
}
