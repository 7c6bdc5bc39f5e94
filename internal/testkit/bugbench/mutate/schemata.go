package mutate

import (
	"embed"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// helpers has the code that the mutants call. A family gets the switch, and the file that has its folder's name.
//
//go:embed _src/*.go
var helpers embed.FS

// schemata returns, by name, the files that put some of the family's mutants behind
// the switch. It fails if the family does not type-check with them.
func (p *family) schemata(mutants []Mutant) (map[string]string, error) {
	sources := map[string]string{}
	for _, name := range []string{"switch.go", filepath.Base(p.dir) + ".go"} {
		helper, err := helpers.ReadFile("_src/" + name)
		if err == nil { // a family may need no helper of its own
			sources["mutant_"+name] = strings.Replace(string(helper), "package family", "package "+p.types.Name(), 1)
		}
	}
	var trees []*ast.File
	for _, f := range p.files {
		own := slices.DeleteFunc(slices.Clone(mutants), func(m Mutant) bool { return m.file != f })
		if len(own) == 0 {
			trees = append(trees, f.syntax)
		} else {
			sources[f.name] = f.withMutants(own)
		}
	}
	for name, source := range sources {
		syntax, err := parser.ParseFile(p.fset, name, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		trees = append(trees, syntax)
	}
	_, err := (&types.Config{Importer: p.importer}).Check(p.types.Path(), p.fset, trees, nil)
	return sources, err
}

// withMutants returns the file's source with its mutants in it. A function starts with a copy of its
// body for each mutant that changes it, and a constant that one changes becomes a variable.
func (f *file) withMutants(mutants []Mutant) string {
	var edits []edit
	for _, decl := range f.syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			for id, body := range f.variants(fn.Body, mutants) {
				if fn.Type.Results == nil {
					body += "\nreturn"
				}
				edits = append(edits, insert(fn.Body.Lbrace+1, fmt.Sprintf("\nif mutant == %q {\n%s\n}\n", id, body)))
			}
		}
		before := len(edits)
		for _, c := range f.stringConstants(decl) {
			for id, value := range f.variants(c.expr, mutants) {
				edits = append(edits, insert(c.expr.Pos(), fmt.Sprintf("ifMutant(%q, %s, ", id, value)), insert(c.expr.End(), ")"))
			}
		}
		if len(edits) > before {
			edits = append(edits, edit{decl.Pos(), decl.Pos() + token.Pos(len("const")), "var"})
		}
	}
	return f.edited(f.syntax.FileStart, f.syntax.FileEnd, edits)
}

// variants yields the id of each mutant that changes n, and n's text in that mutant.
func (f *file) variants(n ast.Node, mutants []Mutant) func(func(id, text string) bool) {
	return func(yield func(id, text string) bool) {
		for _, m := range mutants {
			text := f.edited(n.Pos(), n.End(), m.edits)
			if text != f.text(n) && !yield(m.ID, text) {
				return
			}
		}
	}
}

// Overlay writes in dir the files of a build that has all the mutants, and returns the path
// to give to go's -overlay flag. The build also tells the benchmark's test which mutants it has.
func Overlay(root, dir string, mutants []Mutant) (string, error) {
	benchmark, err := filepath.Abs(filepath.Join(root, "internal", "testkit", "bugbench"))
	if err != nil {
		return "", err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	recipes := map[string][]string{}
	families := map[*family]bool{}
	for _, m := range mutants {
		recipes[m.ID], families[m.file.family] = m.Recipes, true
	}
	files := map[string]string{
		filepath.Join(benchmark, "mutants_test.go"): fmt.Sprintf("package bugbench\n\nfunc init() { builtMutants = %#v }\n", recipes),
	}
	for p := range families {
		sources, err := p.schemata(mutants)
		if err != nil {
			return "", err
		}
		for name, source := range sources {
			files[filepath.Join(p.dir, name)] = source
		}
	}
	return writeOverlay(dir, files)
}

func writeOverlay(dir string, files map[string]string) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	backing := map[string]string{}
	for path, source := range files {
		// With another ending, go does not take dir for a package if it is inside the module.
		backing[path] = filepath.Join(dir, filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path)+".txt")
		if err := os.WriteFile(backing[path], []byte(source), 0o666); err != nil {
			return "", err
		}
	}
	encoded, _ := json.Marshal(map[string]any{"Replace": backing}) // strings always encode
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, encoded, 0o666)
}
