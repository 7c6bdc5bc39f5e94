package sim_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/sim"
)

// fieldLine matches a line of a field list: the names, and then their type or their values.
var fieldLine = regexp.MustCompile(`(?m)^\t(\w+(?:, \w+)*) {2,}(.+)$`)

// documentedFields returns what the doc comment of a type in run.go says of each field.
func documentedFields(t *testing.T, typeName string) map[string]string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "run.go", nil, parser.ParseComments)
	require.NoError(t, err)
	pkg, err := doc.NewFromFiles(files, []*ast.File{file}, "sim")
	require.NoError(t, err)
	i := slices.IndexFunc(pkg.Types, func(documented *doc.Type) bool { return documented.Name == typeName })
	require.NotEqual(t, -1, i, "run.go has no type %s", typeName)

	fields := map[string]string{}
	for _, line := range fieldLine.FindAllStringSubmatch(pkg.Types[i].Doc, -1) {
		for name := range strings.SplitSeq(line[1], ", ") {
			fields[name] = line[2]
		}
	}
	return fields
}

// Schedule and Fault are aliases, so go doc shows none of their fields, and their
// doc comments list the fields by hand.
func TestTheDocCommentsListEveryField(t *testing.T) {
	publicNames := strings.NewReplacer("schedule.Kind", "FaultKind", "schedule.Fault", "Fault")
	for _, typ := range []reflect.Type{reflect.TypeFor[sim.Schedule](), reflect.TypeFor[sim.Fault]()} {
		documented := documentedFields(t, typ.Name())
		var names []string
		for _, field := range reflect.VisibleFields(typ) {
			names = append(names, field.Name)
			fieldType := publicNames.Replace(field.Type.String())
			if strings.Contains(fieldType, "schedule.") {
				assert.Regexp(t, `"[a-z-]+"`, documented[field.Name], "users cannot name %s, so give a value", fieldType)
			} else {
				assert.Equal(t, fieldType, documented[field.Name], "the type of %s.%s", typ.Name(), field.Name)
			}
		}
		assert.ElementsMatch(t, names, slices.Collect(maps.Keys(documented)), "the fields of %s", typ.Name())
	}
}

func TestTheDocCommentListsEveryErrorPolicy(t *testing.T) {
	var want []string
	for _, policy := range schedule.ErrorPolicies {
		want = append(want, strconv.Quote(string(policy)))
	}
	documented := documentedFields(t, "Schedule")["OnError"]
	assert.Equal(t, want, regexp.MustCompile(`"[^"]*"`).FindAllString(documented, -1))
}

func TestEveryKindOfFaultHasAConstant(t *testing.T) {
	source, err := os.ReadFile("promises.go")
	require.NoError(t, err)
	for _, kind := range schedule.Kinds() {
		assert.Regexp(t, "(?i)\\t"+string(kind)+" +FaultKind = ", string(source))
	}
}
