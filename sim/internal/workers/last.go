package workers

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"runtime"
	"slices"
	"strings"
)

// goesOn returns an error unless the source shows that nothing but other checks follows c in its test.
// Any other code may read what the cases wrote to the test's variables, and would miss the cases of a worker.
func (c Call) goesOn() error {
	frames := runtime.CallersFrames(c.stack)
	callee := "" // until the frames are the test's
	for {
		frame, more := frames.Next()
		if !more || frame.Function == "testing.tRunner" {
			return nil
		}
		if callee != "" {
			if err := goesOnAfter(callee, frame.File, frame.Line); err != nil {
				return err
			}
		}
		if callee != "" || strings.HasSuffix(frame.Function, "/sim.Check") {
			callee = strings.TrimPrefix(path.Ext(strings.TrimSuffix(frame.Function, "[...]")), ".")
		}
	}
}

// goesOnAfter is goesOn for the one declaration that calls callee on the given line.
func goesOnAfter(callee, name string, line int) error {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
	if err != nil {
		return fmt.Errorf("the test's source cannot be read: %w", err)
	}
	for _, decl := range file.Decls {
		for node := range ast.Preorder(decl) {
			call, ok := node.(*ast.CallExpr)
			if !ok || nameOf(call) != callee || positions.Position(call.Lparen).Line != line {
				continue
			}
			if later := codeAfter(call, decl); later != nil {
				return fmt.Errorf("%s:%d runs after it, and may read what the cases wrote", path.Base(name), positions.Position(later.Pos()).Line)
			}
			return nil
		}
	}
	return fmt.Errorf("%s:%d does not show what runs after it", path.Base(name), line)
}

// codeAfter returns the first code in decl that is deferred, or that stands after check and is not another check. There may be none.
func codeAfter(check *ast.CallExpr, decl ast.Decl) (later ast.Node) {
	ast.Inspect(decl, func(node ast.Node) bool {
		if later != nil || node == nil {
			return false
		}
		if statement, ok := node.(ast.Stmt); ok && node.Pos() >= check.End() {
			if !endsInCheck(statement, check) {
				later = node
			}
			return false
		}
		switch node := node.(type) {
		case *ast.FuncLit: // any other is the lock's own code, or an earlier subtest
			return node.End() > check.End()
		case *ast.DeferStmt:
			later = node
		case *ast.CallExpr:
			if nameOf(node) == "Cleanup" {
				later = node
			}
		}
		return true
	})
	return later
}

// endsInCheck reports whether a statement calls the same function as check, or is a subtest or a loop that ends in such a statement.
func endsInCheck(statement ast.Stmt, check *ast.CallExpr) bool {
	switch statement := statement.(type) {
	case *ast.BlockStmt:
		return len(statement.List) > 0 && endsInCheck(statement.List[len(statement.List)-1], check)
	case *ast.RangeStmt:
		return endsInCheck(statement.Body, check)
	case *ast.ExprStmt:
		call, ok := statement.X.(*ast.CallExpr)
		if !ok {
			return false
		}
		if nameOf(call) != "Run" {
			return types.ExprString(call.Fun) == types.ExprString(check.Fun)
		}
		return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			subtest, ok := arg.(*ast.FuncLit)
			return ok && endsInCheck(subtest.Body, check)
		})
	}
	return false
}

// nameOf returns the name of the function that is called, without its package or receiver.
func nameOf(call *ast.CallExpr) string {
	return strings.TrimPrefix(path.Ext("."+types.ExprString(call.Fun)), ".")
}
