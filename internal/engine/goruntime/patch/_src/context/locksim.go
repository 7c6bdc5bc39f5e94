package context

import "runtime"

// simBind keeps f on the caller's node, whoever ends the context.
func simBind(f func()) func() {
	if !runtime.SimInCase() {
		return f
	}
	node := runtime.SimNode()
	return func() {
		runtime.SimEnter(node)
		f()
	}
}
