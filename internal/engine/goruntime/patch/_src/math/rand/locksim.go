package rand

import "runtime"

// simGlobal returns the global generator of a case, which Seed does not reach, or nil.
func simGlobal() *Rand {
	if !runtime.SimInCase() {
		return nil
	}
	return New(new(runtimeSource))
}
