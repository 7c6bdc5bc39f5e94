package client

import (
	"testing"
	"time"

	"github.com/locksim/locksim/internal/process/machine"
)

// ShortenLimits has the test give up sooner on a process that spins, or that never says that it is ready.
func ShortenLimits(t *testing.T) {
	turn, idle := machine.TurnLimit, idleLimit
	machine.TurnLimit, idleLimit = 3*time.Second, time.Second
	t.Cleanup(func() { machine.TurnLimit, idleLimit = turn, idle })
}
