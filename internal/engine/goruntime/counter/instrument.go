package counter

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/engine/lockname"
)

//go:embed instrument.go blocks.go table.go
var sources embed.FS

// ID changes whenever an Instrumenter's output may, so that go's cache can tell the outputs apart.
var ID = sync.OnceValue(func() string {
	sum := sha256.New()
	files, _ := sources.ReadDir(".") // they are in the binary
	for _, file := range files {
		text, _ := sources.ReadFile(file.Name())
		sum.Write(text)
	}
	fmt.Fprint(sum, lockname.Pattern)
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
})

// An Instrumenter adds counters to the files of one package.
type Instrumenter struct {
	// Package is the import path.
	Package string
	// Library limits the counters to the functions whose package, type or name says that they are about locks.
	Library bool

	name      string // in the package clause
	functions []Function
	counters  int
}

// A Source is a file to be compiled.
type Source struct {
	// Path is the file that stacks must name, and Name the file that a Table names.
	Path, Name string
	// Text is what to compile. Original is the file as its author wrote it, with the same numbers
	// for its lines. They differ under go test -cover, whose own counters are in Text.
	Text, Original []byte
}

// File returns a source with counters, each line at its old number. It returns nil if it has nothing
// to count, as in a generated file.
func (in *Instrumenter) File(source Source) ([]byte, error) {
	text := bytes.TrimPrefix(source.Text, []byte("\ufeff"))
	if bytes.Contains(text, []byte("\n//line ")) || bytes.HasPrefix(text, []byte("//line ")) {
		return nil, nil // its lines belong to another file
	}
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, source.Path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(syntax) {
		return nil, err
	}
	in.name = syntax.Name.Name
	f := &file{
		Instrumenter: in, base: filepath.Base(source.Name), positions: files.File(syntax.Pos()),
		text: text, lines: strings.Split(string(source.Original), "\n"),
	}
	for _, declaration := range syntax.Decls {
		f.declaration(declaration)
	}
	if len(f.calls) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(f.calls, func(a, b call) int { return a.offset - b.offset })
	out, copied := fmt.Appendf(nil, "//line %s:1:1\n", source.Path), 0
	for _, c := range f.calls {
		out = fmt.Appendf(out, "%s_locksimHit(_locksimFirst+%d);", text[copied:c.offset], c.counter)
		copied = c.offset
	}
	return append(out, text[copied:]...), nil
}

// wants reports whether a declaration is one to count.
func (in *Instrumenter) wants(receiver, name string) bool {
	return !in.Library || lockname.Pattern.MatchString(path.Base(in.Package)+"."+receiver+"."+name)
}

// declarations reaches this package by linkname, since a user's package may not import it.
const declarations = `//line /locksim/counters.go:1
package %[1]s

import _ "unsafe"

//go:linkname _locksimHit %[2]s.Hit
func _locksimHit(int)

//go:linkname _locksimRegister %[2]s.Register
func _locksimRegister(string, int) int

var _locksimFirst int

func init() { _locksimFirst = _locksimRegister(%[3]q, %[4]d) }
`

// Declarations returns one more file, which the package needs once File has added counters. It is nil otherwise.
func (in *Instrumenter) Declarations() []byte {
	if in.counters == 0 {
		return nil
	}
	table, _ := json.Marshal(Table{in.Package, in.functions}) // strings and numbers always encode
	return fmt.Appendf(nil, declarations, in.name, reflect.TypeFor[Table]().PkgPath(), table, in.counters)
}
