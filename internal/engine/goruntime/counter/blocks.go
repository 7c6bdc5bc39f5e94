package counter

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A file is a source whose blocks are being found.
type file struct {
	*Instrumenter
	base      string
	positions *token.File
	text      []byte
	lines     []string // of the original
	calls     []call
}

// A call is where a counter goes in a file's text.
type call struct{ offset, counter int }

func (f *file) declaration(declaration ast.Decl) {
	function, isFunction := declaration.(*ast.FuncDecl)
	switch {
	case !isFunction && f.wants("", ""):
		f.literals(declaration)
	case !isFunction, function.Body == nil, !f.wants(receiver(function), function.Name.Name):
	case f.mayBeStatic(function):
		f.literals(function.Body)
	default:
		f.function(Function{Receiver: receiver(function), Name: function.Name.Name, Parent: NoParent}, function, function.Body)
	}
}

// receiver returns the name of a method's type, or nothing for a function.
func receiver(function *ast.FuncDecl) string {
	if function.Recv.NumFields() == 0 {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
	return strings.Trim(name, "(*)")
}

// mayBeStatic reports whether a function is a constructor that only returns. For `var m = New()` the compiler
// lays out the result of such a one in the binary. A counter would move it to the heap, where a mutex is a point.
func (f *file) mayBeStatic(function *ast.FuncDecl) bool {
	body := f.written(function.Body.List)
	if function.Recv != nil || len(body) != 1 || function.Type.Results.NumFields() != 1 {
		return false
	}
	_, returns := body[0].(*ast.ReturnStmt)
	result := types.ExprString(function.Type.Results.List[0].Type)
	plain := result != "any" && types.Universe.Lookup(result) != nil
	return returns && !plain
}

// literals counts the function literals in something that has no counters itself.
func (f *file) literals(node ast.Node) {
	ast.Inspect(node, func(node ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if ok {
			f.function(Function{Parent: NoParent}, literal, literal.Body)
		}
		return !ok
	})
}

func (f *file) function(described Function, whole ast.Node, body *ast.BlockStmt) {
	if len(f.written(body.List)) == 0 {
		return
	}
	described.File, described.Span = f.base, f.span(whole.Pos(), whole.End())
	index := len(f.functions)
	f.functions = append(f.functions, described)
	jumps := jumpsIn(body)
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			f.function(Function{Parent: index}, node, node.Body)
			return false
		case *ast.BlockStmt:
			f.statements(index, node.List, jumps)
		case *ast.CaseClause:
			f.clause(index, node.Case, node.Colon, node.Body, jumps)
		case *ast.CommClause:
			f.clause(index, node.Case, node.Colon, node.Body, jumps)
		}
		return true
	})
	slices.SortStableFunc(f.functions[index].Blocks, func(a, b Block) int { return a.First - b.First })
}

// A jump is a goto to a label, or else a break or a continue.
type jump struct {
	label  string
	isGoto bool
}

func jumpsIn(body *ast.BlockStmt) map[jump]bool {
	jumps := map[jump]bool{}
	for node := range ast.Preorder(body) {
		branch, ok := node.(*ast.BranchStmt)
		if ok && branch.Label != nil {
			jumps[jump{branch.Label.Name, branch.Tok == token.GOTO}] = true
		}
	}
	return jumps
}

// clause counts a case of a switch or a select. One with no statements stands for itself.
func (f *file) clause(function int, start, colon token.Pos, body []ast.Stmt, jumps map[jump]bool) {
	if len(f.written(body)) == 0 {
		f.count(function, colon+1, f.span(start, colon))
	}
	f.statements(function, body, jumps)
}

// statements counts the first of a list, each that follows one which may branch, and each that a goto leads to.
func (f *file) statements(function int, list []ast.Stmt, jumps map[jump]bool) {
	isTarget := func(statement ast.Stmt) bool {
		labeled, ok := statement.(*ast.LabeledStmt)
		return ok && jumps[jump{labeled.Label.Name, true}]
	}
	list = f.written(list)
	for i, statement := range list {
		begins := i == 0 || mayBranch(list[i-1]) || isTarget(statement)
		if !begins {
			continue
		}
		at := statement.Pos()
		if isTarget(statement) {
			labeled := statement.(*ast.LabeledStmt)
			if jumps[jump{labeled.Label.Name, false}] {
				continue // the label must stay on its loop, so no place sees every way in
			}
			at = labeled.Colon + 1
		}
		last := i
		for last+1 < len(list) && !isTarget(list[last+1]) {
			last++
		}
		f.count(function, at, f.span(statement.Pos(), list[last].End()))
	}
}

func mayBranch(statement ast.Stmt) bool {
	switch statement.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.DeferStmt, *ast.ExprStmt, *ast.GoStmt, *ast.IncDecStmt, *ast.SendStmt:
		return false
	}
	return true
}

// written returns the statements of a list that its author wrote and that do something. It leaves out clauses too.
func (f *file) written(list []ast.Stmt) []ast.Stmt {
	return slices.DeleteFunc(slices.Clone(list), func(statement ast.Stmt) bool {
		switch statement.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			return true
		}
		text := f.text[f.positions.Offset(statement.Pos()):]
		return bytes.HasPrefix(text, []byte("goCover_")) || bytes.HasPrefix(text, []byte("_cover_atomic_."))
	})
}

func (f *file) count(function int, at token.Pos, span Span) {
	f.calls = append(f.calls, call{f.positions.Offset(at), f.counters})
	f.functions[function].Blocks = append(f.functions[function].Blocks, Block{span, f.counters})
	f.counters++
}

// maxText bounds the characters of a line that a Table keeps.
const maxText = 120

func (f *file) span(start, end token.Pos) Span {
	span := Span{First: f.positions.PositionFor(start, false).Line, Last: f.positions.PositionFor(end, false).Line}
	if span.First <= len(f.lines) {
		span.Text = fmt.Sprintf("%.*s", maxText, strings.TrimSpace(f.lines[span.First-1]))
	}
	return span
}
