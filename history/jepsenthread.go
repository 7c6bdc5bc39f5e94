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
	// first is the stamp of its first invocation, and last that of its last completion.
	first, last time.Duration
	pending     *jepsenCall
	// crashed says that its last call ended in :info.
	crashed bool
	// thread is the first process of the thread that ran it.
	thread *process
}

// findThreads gives each of processes, which are in the order of their first
// calls, its thread. After an :info a thread goes on under its old number plus
// the test's concurrency, and may keep its client and so its hold.
func findThreads(processes []*process) {
	byNumber := map[int]*process{}
	for _, p := range processes {
		p.thread = p
		if n, err := strconv.Atoi(p.name); err == nil && n >= 0 {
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

// concurrency, which the file does not give, is the least number of threads by
// which each later process follows one that had crashed. It is zero if there is
// none, and never one: a lock is not tested with a single thread.
func concurrency(numbers []int, byNumber map[int]*process) int {
	fits := func(step int) bool {
		first, _ := slices.BinarySearch(numbers, step)
		return !slices.ContainsFunc(numbers[first:], func(n int) bool {
			before := byNumber[n-step]
			return before == nil || !before.crashed || before.last > byNumber[n].first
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
