package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A grantIndex checks that the operations which name one grant belong together.
type grantIndex struct {
	ops  []Op
	uses map[grantKey]grantUse
	// unacquired counts the grants that no acquire names.
	unacquired int
	// reentered says that some grant has several acquires that may have succeeded.
	reentered bool
}

type grantKey struct{ lock, grant string }

func (op *Op) grantKey() grantKey { return grantKey{op.Lock, op.Grant} }

// A grantUse sums up the operations that name one grant.
type grantUse struct {
	// first is the index of the first of them.
	first int32
	// entries counts the acquires that may have succeeded.
	entries int32
	// acquired says that one of them is an acquire, with any outcome.
	acquired bool
}

// mayEnter reports whether op is an acquire that may have succeeded.
func (op *Op) mayEnter() bool { return op.Kind == Acquire && op.Outcome != No }

// add indexes operation i. It refuses a grant that another client has used.
func (g *grantIndex) add(i int) error {
	op := &g.ops[i]
	usesGrant := op.Kind.isCall() || op.Kind.needsGrant()
	if op.Grant == "" || !usesGrant {
		return nil
	}
	use, seen := g.uses[op.grantKey()]
	if !seen {
		use.first = int32(i)
		g.unacquired++
	}
	owner := g.ops[use.first].Client
	if owner != op.Client {
		return fmt.Errorf("grant %.60q is used by two clients, %.60q and %.60q: each attempt needs a grant of its own",
			op.Grant, owner, op.Client)
	}
	if op.mayEnter() {
		use.entries++
		g.reentered = g.reentered || use.entries > 1
	}
	if op.Kind == Acquire && !use.acquired {
		use.acquired = true
		g.unacquired--
	}
	if !seen || op.Kind == Acquire {
		g.uses[op.grantKey()] = use
	}
	return nil
}

// validateLockNames refuses an operation that names another lock than its acquire
// did, and returns its index. With the name left out or mistyped, a release would free nothing.
func (g *grantIndex) validateLockNames() (int, error) {
	if g.unacquired == 0 {
		return 0, nil
	}
	type clientGrant struct{ client, grant string }
	// The first renewal, release, check or stop of each grant that has no acquire on its lock.
	unmatched := map[clientGrant]int{}
	for i, op := range slices.Backward(g.ops) {
		if op.Kind.needsGrant() && !g.uses[op.grantKey()].acquired {
			unmatched[clientGrant{op.Client, op.Grant}] = i
		}
	}
	for _, op := range g.ops {
		i, found := unmatched[clientGrant{op.Client, op.Grant}]
		if found && op.Kind == Acquire {
			return i, fmt.Errorf("grant %.60q is used here on the lock %+.60q, but was acquired on the lock %+.60q",
				op.Grant, g.ops[i].Lock, op.Lock)
		}
	}
	return 0, nil
}

// validateReentries refuses a grant that is reused for a new attempt, and returns that
// acquire's index. It would be read as a re-entry, and the lock would be blamed for
// the log's mistake. The last call of this history needs a new grant:
//
//	A acquire g1 ok   A release g1 ok   A acquire g1 ok
func (g *grantIndex) validateReentries() (int, error) {
	if !g.reentered {
		return 0, nil
	}
	var first *Op // the first acquire of the current grant
	var depth holdDepth
	steps := g.depthSteps()
	for i, step := range steps {
		if i > 0 && step.grant != steps[i-1].grant {
			first = nil
		}
		op := &g.ops[step.op]
		switch {
		case op.Kind == Release:
			depth.leave()
		case first == nil:
			first, depth = op, 1
		case first.Outcome != OK || op.Call < first.Return:
			return int(step.op), reusedGrant(op, "before its first acquire had succeeded")
		case depth == 0:
			return int(step.op), reusedGrant(op, "after its release")
		default:
			depth.enter()
		}
	}
	return 0, nil
}

// A depthStep is an acquire or a release that changes the depth of a hold. Both
// fields index the operations: grant is the first that names the step's grant.
type depthStep struct{ grant, op int32 }

// depthSteps returns the steps of the grants that are entered more than once, by grant and then by time.
func (g *grantIndex) depthSteps() []depthStep {
	var steps []depthStep
	for i := range g.ops {
		op := &g.ops[i]
		answeredRelease := op.Kind == Release && op.Outcome != Unknown
		if !op.mayEnter() && !answeredRelease {
			continue
		}
		use := g.uses[op.grantKey()]
		if use.entries > 1 {
			steps = append(steps, depthStep{use.first, int32(i)})
		}
	}
	slices.SortFunc(steps, func(a, b depthStep) int {
		if a.grant != b.grant {
			return cmp.Compare(a.grant, b.grant)
		}
		return compareSteps(&g.ops[a.op], &g.ops[b.op])
	})
	return steps
}

// compareSteps orders the acquires and releases of one grant, so that any acquire
// that can be a re-entry is one. An acquire counts from its call. A release counts
// from its return, and after any acquire with the same stamp.
func compareSteps(a, b *Op) int {
	stamp := func(op *Op) time.Duration {
		if op.Kind == Release {
			return op.Return
		}
		return op.Call
	}
	return cmp.Or(
		cmp.Compare(stamp(a), stamp(b)),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Outcome, b.Outcome),
		cmp.Compare(a.Return, b.Return),
	)
}

func reusedGrant(op *Op, when string) error {
	return fmt.Errorf("grant %.60q is acquired again %s: only a re-entry repeats a grant, and each attempt needs a new one",
		op.Grant, when)
}
