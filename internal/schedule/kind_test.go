package schedule

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// constants returns the names of the constants that a source file declares with the given type. An empty type means none.
func constants(t *testing.T, path, typeName string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	require.NoError(t, err)
	var names []string
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		declared := ""
		if spec.Type != nil {
			declared = types.ExprString(spec.Type)
		}
		if declared == typeName {
			names = append(names, spec.Names[0].Name)
		}
	}
	return names
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// named returns the values of the constants whose names have prefix. Each value is the rest of its name in lower case, with hyphens.
func named[T ~string](prefix string, constants []string) []T {
	var values []T
	for _, name := range constants {
		rest, ok := strings.CutPrefix(name, prefix)
		if ok {
			values = append(values, T(strings.ToLower(wordStart.ReplaceAllString(rest, "$1-$2"))))
		}
	}
	return values
}

func TestEveryKindIsListedAndHasAShape(t *testing.T) {
	want := named[Kind]("Fault", constants(t, "../../history/fault.go", ""))
	assert.ElementsMatch(t, want, named[Kind]("", constants(t, "kind.go", "Kind")), "each history.Fault constant needs a Kind")
	assert.ElementsMatch(t, want, Kinds(), "Kinds must list every kind")
	assert.ElementsMatch(t, want, slices.Collect(maps.Keys(shapes)), "shapes must have every kind")
}

func TestEveryModeIsInAShape(t *testing.T) {
	var used []Mode
	for _, shape := range shapes {
		used = slices.Concat(used, shape.modes)
	}
	slices.Sort(used)
	assert.ElementsMatch(t, named[Mode]("", constants(t, "kind.go", "Mode")), slices.Compact(used))
}

func TestTheManualHasARowForEveryKind(t *testing.T) {
	page, err := os.ReadFile("../../docs/schedules.md")
	require.NoError(t, err)
	for _, kind := range Kinds() {
		hasRow := strings.Contains(string(page), "\n| `"+string(kind)+"` |")
		assert.True(t, hasRow, "docs/schedules.md has no row for %s", kind)
	}
}

func TestEveryKindIsDrawnAsAValidFault(t *testing.T) {
	for _, kind := range Kinds() {
		space := Space{Kinds: []Kind{kind}, Servers: 1, Workers: 1, Targets: map[Kind][]int{kind: {0}}}
		drawn := 0
		for seed := range 50 {
			s, err := Resolve(space.Generator().Example(seed))
			require.NoError(t, err, "%s, seed %d", kind, seed)
			drawn += len(s.Faults)
		}
		assert.Positive(t, drawn, kind)
	}
}
