// Package protocols is the catalogue of built-in locks, sound and flawed. It
// compiles every server; to compile one family alone, import that package.
//
// The locks are there to be copied. In each family's folder, every file but
// catalogue.go and the tests uses only the public API.
package protocols

import (
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"

	// Each family registers its recipes.
	_ "github.com/locksim/locksim/protocols/db"
	_ "github.com/locksim/locksim/protocols/etcd"
	_ "github.com/locksim/locksim/protocols/redis"
	_ "github.com/locksim/locksim/protocols/zookeeper"
)

// All returns the catalogue in order of name.
func All() []sim.Protocol { return recipe.Protocols(recipe.All()) }

// Lookup returns the protocol of that name, or an error that names the nearest.
func Lookup(name string) (sim.Protocol, error) {
	r, err := recipe.Find(name)
	return r.Protocol, err
}
