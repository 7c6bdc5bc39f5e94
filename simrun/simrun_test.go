package simrun_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locksim/locksim/internal/recipe"
	_ "github.com/locksim/locksim/protocols/db" // its recipes
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/simrun"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"mine": mine}) }

// mine is a user's program. It has a sound lock under each of the names in $LOCKS.
func mine() {
	var locks []sim.Protocol
	for name := range strings.SplitSeq(os.Getenv("LOCKS"), ",") {
		r, _ := recipe.Find("sqlite-row")
		p := r.Protocol
		p.Name = name
		if name == "serverless" {
			p.Servers = nil
		}
		locks = append(locks, p)
	}
	simrun.Main(locks...)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("LOCKSIM_RUNTIME", os.Getenv("LOCKSIM_RUNTIME"))
			return nil
		},
	})
}
