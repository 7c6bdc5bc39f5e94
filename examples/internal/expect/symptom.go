package expect

import "github.com/locksim/locksim/history"

// LateCleanUp is the symptom of redsync's bug: a message that an acquire sent is
// delayed until after that acquire has won.
func LateCleanUp(ops []history.Op) bool {
	for _, grant := range Grants(ops) {
		for _, delay := range ops {
			own := delay.Fault == history.FaultDelay && delay.Client == grant.Client
			sentDuring := grant.Call <= delay.Call && delay.Call < grant.Return
			if own && sentDuring && delay.Return >= grant.Return {
				return true
			}
		}
	}
	return false
}

// Grants returns the acquires that succeeded.
func Grants(ops []history.Op) []history.Op {
	var grants []history.Op
	for _, op := range ops {
		if op.Kind == history.Acquire && op.Outcome == history.OK {
			grants = append(grants, op)
		}
	}
	return grants
}
