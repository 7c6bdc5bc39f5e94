package history

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

// A process is a client of Jepsen's, for as long as it keeps its number.
type process struct {
	name string
	// firstCall is the stamp of its first invocation, and lastReturn that of its last completion.
	firstCall, lastReturn time.Duration
	// pending is its call that has not completed, or nil.
	pending *jepsenCall
	// crashed says that its last call ended in :info.
	crashed bool
	// thread is the first process of the thread that ran it.
	thread *process
}

// findThreads sets the thread of each process. After an :info a thread goes on under
// its old number plus the test's concurrency, and may keep its client and so its hold.
func findThreads(processes []*process) {
	byNumber := map[int]*process{}
	for _, p := range processes {
		p.thread = p
		n, err := strconv.Atoi(p.name)
		if err == nil && n >= 0 {
			byNumber[n] = p
		}
	}
	numbers := slices.Sorted(maps.Keys(byNumber))
	step := concurrency(numbers, byNumber)
	for _, n := range numbers {
		if step > 0 && n >= step {
			byNumber[n].thread = byNumber[n-step].thread
		}
	}
}

// concurrency works out the test's number of threads, which the file does not give,
// from the processes' sorted numbers. It is the least step for which each process
// n from step on starts after process n-step has crashed. It is zero if no step
// fits, and never one: a lock is not tested with a single thread.
func concurrency(numbers []int, byNumber map[int]*process) int {
	fits := func(step int) bool {
		first, _ := slices.BinarySearch(numbers, step)
		return !slices.ContainsFunc(numbers[first:], func(n int) bool {
			before := byNumber[n-step]
			return before == nil || !before.crashed || before.lastReturn > byNumber[n].firstCall
		})
	}
	for _, n := range slices.Backward(numbers) {
		step := numbers[len(numbers)-1] - n
		if step > 1 && fits(step) {
			return step
		}
	}
	return 0
}
