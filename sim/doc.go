// Package sim runs a lock's real client code against real servers, on simulated
// time and under generated faults, and checks what happened.
//
// Describe the lock as a [Protocol] and hand it to [Check] in a test. To build a
// search of your own, draw from [Schedules], call [Run], and give the history
// to package checker.
//
// Cases run one at a time in a process, because randomness is global: while one
// runs, math/rand's global source is seeded, and so is crypto/rand for the
// case's own goroutines. To that end, importing sim replaces crypto/rand.Reader
// with one that passes every other read on to the system's, and running a case
// adds randseednop=0 to the GODEBUG of the process and of its children.
package sim
