package mutate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A family is one package of recipes, parsed and type-checked.
type family struct {
	dir      string
	files    []*file
	fset     *token.FileSet
	importer types.Importer
	types    *types.Package
	info     *types.Info
}

// A file is one of a family's source files.
type file struct {
	*family
	name, source string
	syntax       *ast.File
}

// A listing is what go list says of a package.
type listing struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	DepOnly                 bool
}

// load returns the families that have a target, by the name of their folder.
func load(root string) (map[string]*family, error) {
	args := []string{"list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles,DepOnly"}
	for _, target := range targets {
		args = append(args, "./protocols/"+path.Dir(target.file))
	}
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	exports := map[string]string{}
	fset := token.NewFileSet()
	imports := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	families := map[string]*family{}
	// A package is listed after all that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var listed listing
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		exports[listed.ImportPath] = listed.Export
		if listed.DepOnly {
			continue
		}
		p := &family{dir: listed.Dir, fset: fset, importer: imports}
		if err := p.read(listed); err != nil {
			return nil, err
		}
		families[path.Base(listed.ImportPath)] = p
	}
	return families, nil
}

func (p *family) read(listed listing) (err error) {
	var trees []*ast.File
	for _, name := range listed.GoFiles {
		source, err := os.ReadFile(filepath.Join(p.dir, name))
		if err != nil {
			return err
		}
		syntax, err := parser.ParseFile(p.fset, name, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		p.files = append(p.files, &file{p, name, string(source), syntax})
		trees = append(trees, syntax)
	}
	p.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
	p.types, err = (&types.Config{Importer: p.importer}).Check(listed.ImportPath, p.fset, trees, p.info)
	return err
}

func (f *file) between(from, to token.Pos) string {
	return f.source[from-f.syntax.FileStart : to-f.syntax.FileStart]
}

func (f *file) text(n ast.Node) string { return f.between(n.Pos(), n.End()) }

// edited returns a range of the file, with those of the edits that lie in it. They must not overlap.
func (f *file) edited(from, to token.Pos, edits []edit) string {
	var b strings.Builder
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return cmp.Compare(a.from, b.from) }) {
		if e.from >= from && e.to <= to {
			b.WriteString(f.between(from, e.from) + e.text)
			from = e.to
		}
	}
	return b.String() + f.between(from, to)
}

// declaresProtocol reports whether a function only describes a lock to locksim, and so is no part of the lock.
func (f *file) declaresProtocol(fn *ast.FuncDecl) bool {
	results := fn.Type.Results
	return results != nil && slices.Contains([]string{"sim.Protocol", "sim.Promises"}, f.text(results.List[0].Type))
}

// A stringConstant is where the recipes keep a script or a statement.
type stringConstant struct {
	name, value string
	expr        ast.Expr
}

func (f *file) stringConstants(decl ast.Decl) []stringConstant {
	group, ok := decl.(*ast.GenDecl)
	if !ok || group.Tok != token.CONST {
		return nil
	}
	var all []stringConstant
	for _, spec := range nodes[*ast.ValueSpec](group) {
		for i, expr := range spec.Values {
			value := f.info.Types[expr].Value
			if value.Kind() == constant.String {
				all = append(all, stringConstant{spec.Names[i].Name, constant.StringVal(value), expr})
			}
		}
	}
	return all
}

// nodes returns the nodes of one type under root, in the order of the source.
func nodes[N ast.Node](root ast.Node) []N {
	var all []N
	for n := range ast.Preorder(root) {
		if typed, ok := n.(N); ok {
			all = append(all, typed)
		}
	}
	return all
}

// callee returns the function, the method or the variable that a call names, or nil.
func (f *file) callee(call *ast.CallExpr) types.Object {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		return f.info.Uses[fun]
	case *ast.SelectorExpr:
		return f.info.Uses[fun.Sel]
	}
	return nil
}

// methodCall returns e as a call, and its receiver, if it calls a method of that name. Otherwise both are nil.
func methodCall(e ast.Expr, name string) (call *ast.CallExpr, receiver ast.Expr) {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil, nil
	}
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != name {
		return nil, nil
	}
	return call, selector.X
}
