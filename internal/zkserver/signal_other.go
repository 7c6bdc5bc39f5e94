//go:build !unix

package zkserver

// No server starts on these systems, so nothing is ever signalled.
const sigStop, sigContinue = 0, 0
