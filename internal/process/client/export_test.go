package client

import (
	"testing"
	"time"
)

// ShortenLimits has the test give up sooner on a process that spins, or that never says that it is ready.
func ShortenLimits(t *testing.T) {
	turn, idle := turnLimit, idleLimit
	turnLimit, idleLimit = 3*time.Second, time.Second
	t.Cleanup(func() { turnLimit, idleLimit = turn, idle })
}
