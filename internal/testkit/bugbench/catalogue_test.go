package bugbench

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/bugbench/results"
	_ "github.com/locksim/locksim/protocols"
)

// missedRecipes names the flaws that are also in the group of missed bugs.
var missedRecipes = map[string]map[string]string{
	"etcd-watch-from-now": {"missed-wakeup:acquire": "watch from now"},
}

func TestBenchmarkRecipes(t *testing.T) {
	var locks []Lock
	for _, r := range recipe.All() {
		if r.Class == recipe.Sound {
			continue
		}
		// A fenced recipe has the bugs of its plain sibling too.
		saved, err := filepath.Glob("../../../testdata/seeds/" + strings.TrimSuffix(r.Name, "-fenced") + "-*.yaml")
		require.NoError(t, err)
		require.NotEmpty(t, r.Causes, r.Name)
		locks = append(locks, Lock{
			Name: r.Name, Group: results.Recipes, Protocol: r.Protocol, Causes: r.Causes, Missed: missedRecipes[r.Name], Saved: saved,
		})
	}
	Run(t, locks...)
}

// builtMutants has the recipes of each mutant in this binary, by its id. The mutants' overlay fills it in.
var builtMutants map[string][]string

func TestBenchmarkMutants(t *testing.T) {
	if builtMutants == nil {
		t.Skip("this build has no mutants, and scripts/bugs makes one that has")
	}
	var mutants []Lock
	controls := map[string]Lock{}
	for _, id := range slices.Sorted(maps.Keys(builtMutants)) {
		for _, name := range builtMutants[id] {
			r, err := recipe.Find(name)
			require.NoError(t, err)
			controls[name] = Lock{Name: name, Group: results.Sound, Protocol: r.Protocol}
			mutants = append(mutants, Lock{Name: id + "@" + name, Group: results.Mutants, Protocol: r.Protocol, Mutant: id})
		}
	}
	byName := func(a, b Lock) int { return strings.Compare(a.Name, b.Name) }
	Run(t, append(slices.SortedFunc(maps.Values(controls), byName), mutants...)...)
}
