package mutate

import (
	"go/ast"
	"slices"
)

// requestChanges applies the operators that work on a request which Go code puts together.
func (f *file) requestChanges(body *ast.BlockStmt) []change {
	var all []change
	for _, call := range nodes[*ast.CallExpr](body) {
		all = slices.Concat(all, f.setChanges(call), f.txnChanges(call))
	}
	return all
}

// setChanges drops the NX of a Redis SET, and sends its PX as a command of its own.
func (f *file) setChanges(call *ast.CallExpr) []change {
	do, client := methodCall(call, "Do")
	argument := func(text string) int {
		return slices.IndexFunc(call.Args, func(e ast.Expr) bool { return f.text(e) == text })
	}
	nx := argument(`"NX"`)
	if do == nil || argument(`"SET"`) < 0 || nx < 0 {
		return nil
	}
	all := []change{{operator: "drop-nx", diff: diff("SET NX", "SET"), edits: []edit{{call.Args[nx-1].End(), call.Args[nx].End(), ""}}}}
	if argument(`"PX"`) == len(call.Args)-2 {
		all = append(all, change{
			operator: "split-set", diff: diff("SET NX PX", "SET NX, and then PEXPIRE"),
			edits: []edit{replace(call.Fun, "splitSet("+f.text(client)+")")},
		})
	}
	return all
}

// txnChanges drops each comparison of an etcd Txn(…).If(…).Then(…).Commit(), and sends its If and its Then apart.
func (f *file) txnChanges(call *ast.CallExpr) []change {
	_, committed := methodCall(call, "Commit")
	then, guarded := methodCall(committed, "Then")
	check, txn := methodCall(guarded, "If")
	if check == nil {
		return nil
	}
	var all []change
	for i, comparison := range check.Args {
		end := check.Rparen
		if i+1 < len(check.Args) {
			end = check.Args[i+1].Pos()
		}
		all = append(all, change{operator: "drop-compare", diff: diff(f.text(comparison), "nothing"), edits: []edit{{comparison.Pos(), end, ""}}})
	}
	write := ".Then" + f.between(then.Lparen, then.End())
	return append(all, change{
		operator: "split-txn", diff: diff("If"+f.between(check.Lparen, check.End())+write, "one Txn for the If, and then one for the Then"),
		edits: []edit{replace(call, "splitTxn("+f.text(check)+", "+f.text(txn)+write+")")},
	})
}

// throughHelper returns the edits that turn each call x.method(…) in the file into helper(x)(…).
func (f *file) throughHelper(method, helper string) []edit {
	var edits []edit
	for _, call := range nodes[*ast.CallExpr](f.syntax) {
		_, receiver := methodCall(call, method)
		if receiver != nil {
			edits = append(edits, replace(call.Fun, helper+"("+f.text(receiver)+")"))
		}
	}
	return edits
}
