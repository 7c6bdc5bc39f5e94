// Package user_test is the test that BenchmarkDefaultCheck times.
package user_test

import (
	"flag"
	"testing"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/etcd"
	_ "github.com/locksim/locksim/protocols/redis"
	"github.com/locksim/locksim/sim"
)

var processes = flag.Int("processes", 1, "the value of sim.Processes")

func TestLock(t *testing.T) {
	for _, name := range []string{"redis-nx", "etcd-cas"} {
		t.Run(name, func(t *testing.T) {
			sim.Check(t, recipetest.Named(t, name).Protocol, sim.Seed(1), sim.Processes(*processes))
		})
	}
}
