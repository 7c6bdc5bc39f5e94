package process

import (
	"fmt"
	"runtime"
	"sync"
)

// A Network is what a child can reach. The kernel holds it to that, whatever libraries it has.
type Network int

// The networks. Unix sockets are in all of them.
const (
	AnyNetwork Network = iota // for a server, whose settings are ours
	NoNetwork
	LoopbackOnly
)

// A forker forks from a thread that never exits: the kernel sends a child its parent-death
// signal when the thread that forked it ends. The child inherits the thread's confinement.
//
// Its channels are made outside any bubble, so a bubble's time stands still
// while one of its goroutines waits for a fork.
type forker struct {
	requests chan forkSpec
	results  chan forkResult
}

type forkResult struct {
	pid int
	err error
}

var forkers [LoopbackOnly + 1]forker

var startForkers = sync.OnceFunc(func() {
	for network := range forkers {
		forkers[network] = forker{make(chan forkSpec), make(chan forkResult)}
		go forkers[network].run(Network(network))
	}
})

func (f forker) run(network Network) {
	confined := sync.OnceValue(func() error {
		runtime.LockOSThread()
		return confineThread(network)
	})
	for spec := range f.requests {
		if err := confined(); err != nil {
			f.results <- forkResult{err: fmt.Errorf("it cannot be kept off the network: %w", err)}
			continue
		}
		pid, err := fork(confineCommand(spec))
		f.results <- forkResult{pid, err}
	}
}

func (f forker) fork(spec forkSpec) (int, error) {
	f.requests <- spec
	result := <-f.results
	return result.pid, result.err
}
