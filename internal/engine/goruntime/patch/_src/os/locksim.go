package os

import "runtime"

type simHost interface {
	Hostname() string
	Pid() int
}

// simNode returns the host of the caller's node, or nil.
func simNode() simHost {
	host, _ := runtime.SimHost().(simHost)
	return host
}

// simVariable returns a variable that differs from node to node. Shells and containers set HOSTNAME.
func simVariable(key string) (string, bool) {
	if key != "HOSTNAME" || simNode() == nil {
		return "", false
	}
	return simNode().Hostname(), true
}
