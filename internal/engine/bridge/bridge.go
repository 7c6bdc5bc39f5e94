// Package bridge lets the module's own code turn a sim.Protocol into the
// engine's, without sim exporting the means.
package bridge

import (
	"sync/atomic"

	"github.com/locksim/locksim/internal/engine"
)

var lower atomic.Value

// Offer is called by sim, once, with its conversion.
func Offer[P any](f func(P) engine.Protocol) { lower.Store(f) }

// Lower converts a sim.Protocol.
func Lower[P any](p P) engine.Protocol { return lower.Load().(func(P) engine.Protocol)(p) }
