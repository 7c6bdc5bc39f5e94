// Package simrun gives your own locks the commands of cmd/simrun: run, replay, matrix,
// merge, bench, list, check and doctor. The whole program is:
//
//	func main() {
//		simrun.Main(sim.Protocol{Name: "orders", Servers: []sim.Server{redis.Server()}, Open: open})
//	}
//
// It compiles in only the servers that you import. docs/your-simrun.md is the guide.
package simrun

import (
	"errors"
	"fmt"
	"os"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/cli/command"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim"
)

// Main runs the process's command line on the given locks, and exits. Each needs a Name of its own.
//
// Call it from func main. The program builds itself again on the patched runtime, as a test does, and
// starts itself as each worker process. So whatever comes before Main runs in each of those too: it must
// give the same locks every time, and must not parse the command line or read standard input.
func Main(locks ...sim.Protocol) {
	recipes, err := catalogue(locks)
	if err != nil {
		fmt.Fprintln(os.Stderr, "simrun:", text.Safe(err.Error()))
		os.Exit(cli.BadUsage)
	}
	os.Exit(command.Execute(&cli.App{Catalogue: recipes}, command.Root))
}

// catalogue returns an entry for each lock, or the first mistake in them.
func catalogue(locks []sim.Protocol) (recipes []recipe.Recipe, err error) {
	if len(locks) == 0 {
		return nil, errors.New("simrun.Main was given no protocol")
	}
	var taken []string
	for i, p := range locks {
		name := report.Name(p.Name) // as it is in the names of files
		if name == "" {
			return nil, fmt.Errorf("protocol %d of simrun.Main needs a Name, with a letter or a digit in it", i+1)
		}
		if _, err := text.Find("protocol", name, taken); err == nil {
			return nil, fmt.Errorf("protocol %d of simrun.Main has the Name %q, which is too like an earlier one's", i+1, p.Name)
		}
		r := recipe.Recipe{Protocol: p, Class: recipe.Own}
		if err := r.Lowered().Validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		recipes, taken = append(recipes, r), append(taken, name)
	}
	return recipes, nil
}
