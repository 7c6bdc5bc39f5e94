// Package sim runs a lock's real client code against real servers, on simulated
// time and under generated faults, and checks what happened.
//
// Describe the lock as a [Protocol] and hand it to [Check] in a test. To build a
// search of your own, draw from [Schedules], call [Run], and give the history
// to package checker.
//
// A test that imports sim rebuilds itself, as it starts, on a patched Go runtime. There
// each node has its own clock, name and network, a pause stops its goroutines, and the
// seed orders them. LOCKSIM_RUNTIME=stock turns that off, and no other program is
// rebuilt. docs/runtime.md has the details.
//
// Cases run one at a time in a process. Importing sim replaces crypto/rand.Reader with
// one that gives a case's goroutines seeded bytes, and passes every other read on to the
// system's. A case on the stock runtime also seeds math/rand's global source, and to that
// end adds randseednop=0 to the GODEBUG of the process and of its children.
// The replay of a failure adds tracebacklabels=1.
package sim
