// Package bridge lets the module's own code turn a sim.Protocol into the
// search's, without sim exporting the means.
package bridge

import (
	"sync/atomic"

	"github.com/locksim/locksim/internal/search"
)

var lower atomic.Value // of func(sim.Protocol) search.Protocol

// Register is called by sim, once, with its conversion. P is sim.Protocol, which
// this package cannot name, since sim imports it.
func Register[P any](f func(P) search.Protocol) { lower.Store(f) }

// Lower converts a sim.Protocol to the search's, with its defaults filled in.
func Lower[P any](p P) search.Protocol { return lower.Load().(func(P) search.Protocol)(p) }
