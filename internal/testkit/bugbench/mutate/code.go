package mutate

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// codeChanges applies the operators that work on any Go code.
func (f *file) codeChanges(body *ast.BlockStmt) []change {
	var all []change
	for _, s := range nodes[*ast.IfStmt](body) {
		all = append(all, f.dropIf(s)...)
	}
	for n := range ast.Preorder(body) {
		var list []ast.Stmt
		switch n := n.(type) {
		case *ast.BlockStmt:
			list = n.List
		case *ast.CaseClause:
			list = n.Body
		}
		for i, s := range list {
			all = slices.Concat(all, f.dropCall(s), f.swap(list[i:]), f.moveClockRead(s, list[i+1:]))
		}
	}
	return all
}

// dropIf drops a check. A guard, whose body returns, is never taken, and any other body always runs.
// It leaves alone a check that only sorts errors, unless its body acts on the error before it returns.
func (f *file) dropIf(s *ast.IfStmt) []change {
	if len(s.Body.List) == 0 {
		return nil
	}
	_, isGuard := s.Body.List[len(s.Body.List)-1].(*ast.ReturnStmt)
	condition := f.text(s.Cond)
	actsOnAnswer := isGuard && len(s.Body.List) > 1 && strings.HasPrefix(condition, "errors.Is(")
	if f.readsOnlyErrors(s.Cond) && !actsOnAnswer {
		return nil
	}
	// The condition is still evaluated, since it may have an effect.
	forced, shown := "("+condition+") || true", "if true"
	if isGuard {
		forced, shown = "("+condition+") && false", "if false"
	}
	return []change{{operator: "drop-if", diff: diff("if "+condition, shown), edits: []edit{replace(s.Cond, forced)}}}
}

// readsOnlyErrors reports whether every variable in n is an error.
func (f *file) readsOnlyErrors(n ast.Node) bool {
	return !slices.ContainsFunc(nodes[*ast.Ident](n), func(id *ast.Ident) bool {
		v, isVariable := f.info.Uses[id].(*types.Var)
		return isVariable && !isError(v.Type())
	})
}

func isError(t types.Type) bool { return t != nil && t.String() == "error" }

// dropCall drops a call of one of the package's own functions that is made only for its effect, as a clean-up is.
func (f *file) dropCall(s ast.Stmt) []change {
	var e ast.Expr
	switch s := s.(type) {
	case *ast.ExprStmt:
		e = s.X
	case *ast.DeferStmt:
		e = s.Call
	case *ast.AssignStmt:
		if len(s.Lhs) == 1 && f.text(s.Lhs[0]) == "_" {
			e = s.Rhs[0]
		}
	}
	call, isCall := e.(*ast.CallExpr)
	if !isCall {
		return nil
	}
	fn, isFunc := f.callee(call).(*types.Func)
	if !isFunc || fn.Pkg() != f.types {
		return nil
	}
	return []change{{operator: "drop-call", diff: diff(f.text(s), "nothing"), edits: []edit{replace(s, "if false { "+f.text(s)+" }")}}}
}

// step returns the call by which a statement acts, or nil. A call acts if it returns nothing, an error or
// a channel. Calls into Go's own packages do not count, apart from database/sql.
func (f *file) step(s ast.Stmt) *ast.CallExpr {
	switch s := s.(type) {
	case *ast.IfStmt:
		return f.step(s.Init)
	case *ast.ExprStmt, *ast.AssignStmt, *ast.ReturnStmt:
		calls := nodes[*ast.CallExpr](s)
		i := slices.IndexFunc(calls, f.acts)
		if i >= 0 && len(nodes[*ast.FuncLit](s)) == 0 {
			return calls[i]
		}
	}
	return nil
}

func (f *file) acts(call *ast.CallExpr) bool {
	callee := f.callee(call)
	signature, isFunction := f.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !isFunction || callee == nil || callee.Pkg() == nil {
		return false
	}
	path := callee.Pkg().Path()
	if !strings.Contains(path, ".") && path != "database/sql" {
		return false
	}
	results := signature.Results()
	if results.Len() == 0 {
		return true
	}
	last := results.At(results.Len() - 1).Type()
	_, isChannel := last.Underlying().(*types.Chan)
	return isError(last) || isChannel
}

// stepLength counts the statements of the step that starts list: the first, and the checks of its error that follow.
func (f *file) stepLength(list []ast.Stmt) int {
	length := 1
	for _, s := range list[1:] {
		check, isIf := s.(*ast.IfStmt)
		if !isIf || check.Init != nil || !f.readsOnlyErrors(check.Cond) {
			break
		}
		length++
	}
	return length
}

// swap moves the step that starts list, if one does, to after the next step.
func (f *file) swap(list []ast.Stmt) []change {
	first := f.step(list[0])
	if first == nil {
		return nil
	}
	length := f.stepLength(list)
	i := slices.IndexFunc(list[length:], func(s ast.Stmt) bool { return f.step(s) != nil })
	if i < 0 {
		return nil
	}
	rest := list[length+i:]
	from, to := list[0].Pos(), list[length-1].End()
	edits := []edit{{from, to, ""}, insert(rest[f.stepLength(rest)-1].End(), "\n"+f.between(from, to))}
	if _, returns := rest[0].(*ast.ReturnStmt); returns {
		edits = []edit{insert(from, "defer ")}
	}
	a, b := f.text(first), f.text(f.step(rest[0]))
	return []change{{operator: "swap", diff: diff(a+"; "+b, "the other way round"), edits: edits}}
}

// moveClockRead has an assignment from time.Now take its value after the next request, which is a step that takes a context.
func (f *file) moveClockRead(s ast.Stmt, rest []ast.Stmt) []change {
	read, isAssignment := s.(*ast.AssignStmt)
	if !isAssignment || !strings.HasPrefix(f.text(read.Rhs[0]), "time.Now()") {
		return nil
	}
	isContext := func(id *ast.Ident) bool { return f.info.TypeOf(id).String() == "context.Context" }
	for _, later := range rest {
		request := f.step(later)
		if request == nil || !slices.ContainsFunc(nodes[*ast.Ident](request), isContext) {
			continue
		}
		again := strings.Replace(f.text(read), ":=", "=", 1)
		shown := diff(f.text(read), "read after "+f.text(request))
		return []change{{operator: "move-clock", diff: shown, edits: []edit{insert(later.End(), "\n"+again)}}}
	}
	return nil
}
