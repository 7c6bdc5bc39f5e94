package shapes_test

import (
	"testing"

	"github.com/locksim/locksim/sim"
)

// Run it with: go test -run '^$' -fuzz FuzzKeyLock -fuzztime 20s
func FuzzKeyLock(f *testing.F) { sim.Fuzz(f, plain) }
