package schedule

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// declaredKinds returns the constants of type Kind in kind.go, each of which is its own name in lower case.
func declaredKinds(t *testing.T) []Kind {
	file, err := parser.ParseFile(token.NewFileSet(), "kind.go", nil, 0)
	require.NoError(t, err)
	var kinds []Kind
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if ok && spec.Type != nil && types.ExprString(spec.Type) == "Kind" {
			kinds = append(kinds, Kind(strings.ToLower(spec.Names[0].Name)))
		}
	}
	return kinds
}

func TestEveryKindIsListedAndHasAShape(t *testing.T) {
	declared := declaredKinds(t)
	assert.ElementsMatch(t, declared, Kinds(), "Kinds must list every kind")
	assert.ElementsMatch(t, declared, slices.Collect(maps.Keys(shapes)), "shapes must have every kind")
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
