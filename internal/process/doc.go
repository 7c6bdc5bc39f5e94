// Package process runs servers as private child processes that never outlive
// this one.
//
// A Program finds an installed server. A Dir is the folder in which it runs, as a
// Process, and a Socket talks to it. A Clock puts it on simulated time, by way of a
// preloaded library that we call the shim. A Cache keeps it from case to case.
//
// Everything here but the first NewDir may be called inside a synctest bubble.
// The package waits in system calls, which holds the bubble's time still, and
// measures every limit on the real clock.
package process
