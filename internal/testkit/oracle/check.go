package oracle

import (
	"flag"
	"sync"

	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t rapid.TB, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

var fixSeed = sync.OnceValue(func() error {
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() == "0" {
		return seed.Set("1")
	}
	return nil
})
