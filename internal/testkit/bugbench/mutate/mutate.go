// Package mutate makes mutants of the sound recipes, by applying a few general operators
// to their source wherever they fit. All the mutants go into one build, through go's
// -overlay flag, and an environment variable switches one of them on.
package mutate

import (
	_ "embed" // for the list of harmless mutants
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Variable holds the id of the mutant that a process runs.
const Variable = "LOCKSIM_MUTANT"

// targets has the files to mutate, under protocols, and the recipes that each one's mutants run on.
// Where the same code can give a token the recipe is the fenced one, which promises all that the plain one does.
var targets = []struct {
	file    string
	recipes []string
}{
	{"db/row.go", []string{"sqlite-row-fenced"}},
	{"etcd/cas.go", []string{"etcd-cas-fenced"}},
	{"redis/key.go", []string{"redis-nx", "redis-watchdog"}},
	{"redis/local_lease.go", []string{"redis-watchdog"}},
	{"redis/nx.go", []string{"redis-nx", "redis-watchdog"}},
	{"redis/nx_fenced.go", []string{"redis-nx-fenced"}},
	{"redis/reentrant.go", []string{"redis-reentrant"}},
	{"redis/watchdog.go", []string{"redis-watchdog"}},
	{"zookeeper/directory.go", []string{"zk-queue-fenced"}},
	{"zookeeper/queue.go", []string{"zk-queue-fenced"}},
}

// A Mutant is one change to one file.
type Mutant struct {
	// ID is FILE:DECLARATION:OPERATOR:ORDINAL. A change to another declaration leaves it as it is.
	ID string
	// Diff shows the change in one line.
	Diff    string
	Recipes []string

	file  *file
	edits []edit
}

// A change is what an operator makes of one place.
type change struct {
	declaration, operator, diff string
	edits                       []edit
}

// An edit replaces a range of a file with text.
type edit struct {
	from, to token.Pos
	text     string
}

func replace(n ast.Node, text string) edit { return edit{n.Pos(), n.End(), text} }

func insert(at token.Pos, text string) edit { return edit{at, at, text} }

// diff shows a change in one line.
func diff(before, after string) string {
	return strings.Join(strings.Fields(before+" → "+after), " ")
}

// All returns the mutants of the module at root. It leaves out each change that does not type-check.
func All(root string) ([]Mutant, error) {
	packages, err := load(root)
	if err != nil {
		return nil, err
	}
	var all []Mutant
	for _, target := range targets {
		pkg := packages[path.Dir(target.file)]
		i := slices.IndexFunc(pkg.files, func(f *file) bool { return f.name == path.Base(target.file) })
		if i < 0 {
			return nil, fmt.Errorf("protocols/%s does not exist", target.file)
		}
		f := pkg.files[i]
		ordinals := map[string]int{}
		for _, c := range f.changes() {
			stem := target.file + ":" + c.declaration + ":" + c.operator
			ordinals[stem]++
			m := Mutant{ID: fmt.Sprint(stem, ":", ordinals[stem]), Diff: c.diff, Recipes: target.recipes, file: f, edits: c.edits}
			if _, err := pkg.schemata([]Mutant{m}); err == nil {
				all = append(all, m)
			}
		}
	}
	return all, nil
}

// changes returns each change that the operators make to the file.
func (f *file) changes() []change {
	var all []change
	add := func(declaration string, changes ...[]change) {
		for _, c := range slices.Concat(changes...) {
			c.declaration = declaration
			all = append(all, c)
		}
	}
	for _, decl := range f.syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && !f.declaresProtocol(fn) {
			add(fn.Name.Name, f.codeChanges(fn.Body), f.requestChanges(fn.Body))
		}
		for _, c := range f.stringConstants(decl) {
			add(c.name, f.luaChanges(c), f.sqlChanges(c))
		}
	}
	return all
}

//go:embed harmless.yaml
var harmless []byte

// Harmless returns, by id, the reason why each mutant that is expected to survive breaks no promise.
func Harmless() (map[string]string, error) {
	reasons := map[string]string{}
	err := yaml.Unmarshal(harmless, &reasons)
	return reasons, err
}
