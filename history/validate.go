package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxTime keeps the difference of any two stamps inside a Duration.
const maxTime = time.Duration(1<<62 - 1)

// Validate reports the first operation that makes no sense, such as one that
// returns before its call or uses another client's grant.
func (h History) Validate() error {
	if i, err := validate(h.Ops); err != nil {
		return fmt.Errorf("operation %d: %w", i, err)
	}
	return nil
}

type grantKey struct{ lock, grant string }

// grantUse holds the first operation that names a grant, and counts the
// acquires that may have entered it.
type grantUse struct {
	first, entries int32
	acquired          bool
}

// validate returns the index of a bad operation, and what is wrong with it.
func validate(ops []Op) (int, error) {
	uses := make(map[grantKey]grantUse, len(ops)/2)
	reentered, unasked := false, 0
	for i := range ops {
		op := &ops[i]
		if err := op.validate(); err != nil {
			return i, err
		}
		if op.Grant == "" || !op.Kind.isCall() && op.Kind != Stop {
			continue
		}
		key := grantKey{op.Lock, op.Grant}
		use, seen := uses[key]
		if !seen {
			use.first = int32(i)
			unasked++
		}
		if owner := ops[use.first].Client; owner != op.Client {
			return i, fmt.Errorf("grant %.60q is used by two clients, %.60q and %.60q: each attempt needs a grant of its own", op.Grant, owner, op.Client)
		}
		if op.enters() {
			use.entries++
			reentered = reentered || use.entries > 1
		}
		if op.Kind == Acquire && !use.acquired {
			use.acquired = true
			unasked--
		}
		if !seen || op.Kind == Acquire {
			uses[key] = use
		}
	}
	if unasked > 0 {
		if i, err := validateLockNames(ops, uses); err != nil {
			return i, err
		}
	}
	if reentered {
		return validateReentries(ops, uses)
	}
	return 0, nil
}

func (k Kind) isCall() bool {
	return k == Acquire || k == Renew || k == Release || k == Read || k == Write
}

func (op *Op) enters() bool { return op.Kind == Acquire && op.Outcome != No }

func (op *Op) validate() error {
	switch {
	case !slices.Contains(kinds, op.Kind):
		return fmt.Errorf("unknown op %.60q", op.Kind)
	case op.Client == "" && op.Kind != Fault && op.Kind != Probe:
		return missing("client", op.Kind)
	case op.Grant == "" && (op.Kind == Acquire || op.Kind == Renew || op.Kind == Release || op.Kind == Stop):
		return missing("grant", op.Kind)
	case op.Call > maxTime || op.Call < -maxTime || op.Return > maxTime && op.Return != Never:
		return errors.New("a time is past the limit of 146 years from the origin")
	case op.Return < op.Call:
		return fmt.Errorf("the return is %v before the call", op.Call-op.Return)
	case op.TTL < 0:
		return fmt.Errorf("the ttl is negative: %v", op.TTL)
	}
	return op.validateOutcome()
}

func (op *Op) validateOutcome() error {
	answers := op.Kind.isCall() || op.Kind == Probe
	switch {
	case op.Outcome == "" && answers:
		return missing("outcome", op.Kind)
	case op.Outcome != "" && !slices.Contains(outcomes, op.Outcome):
		return fmt.Errorf("unknown outcome %.60q", op.Outcome)
	case op.Outcome == Done && answers && op.Kind != Release:
		return fmt.Errorf(`only a release can have the outcome "done", and this op is %q`, op.Kind)
	case op.Return == Never && op.Kind.isCall() && op.Outcome != Unknown:
		return fmt.Errorf(`missing field "return": the outcome is %q, but a call that did not return is "unknown"`, op.Outcome)
	}
	return nil
}

func missing(field string, k Kind) error {
	return fmt.Errorf("missing field %q, which op %q needs", field, k)
}

var (
	kinds    = []Kind{Acquire, Renew, Release, Read, Write, Stop, Expire, Fault, Probe}
	outcomes = []Outcome{OK, No, Unknown, Done}
)

// validateLockNames refuses a call that names another lock than its acquire did.
// With the name left out or mistyped, a release would free nothing.
func validateLockNames(ops []Op, uses map[grantKey]grantUse) (int, error) {
	type owned struct{ client, grant string }
	strays := map[owned]int{}
	for i, op := range slices.Backward(ops) {
		if (op.Kind == Renew || op.Kind == Release || op.Kind == Stop) && !uses[grantKey{op.Lock, op.Grant}].acquired {
			strays[owned{op.Client, op.Grant}] = i
		}
	}
	for n := range ops {
		if i, stray := strays[owned{ops[n].Client, ops[n].Grant}]; stray && ops[n].Kind == Acquire {
			return i, fmt.Errorf("grant %.60q is used here on the lock %+.60q, but was acquired on the lock %+.60q", ops[i].Grant, ops[i].Lock, ops[n].Lock)
		}
	}
	return 0, nil
}

// validateReentries refuses a grant that is reused for a new attempt. It would
// be read as a re-entry, and the lock would be blamed for the log's mistake.
func validateReentries(ops []Op, uses map[grantKey]grantUse) (int, error) {
	type step struct{ grant, op int32 }
	var steps []step
	for i := range ops {
		op := &ops[i]
		if op.enters() || op.Kind == Release && op.Outcome != Unknown {
			if use := uses[grantKey{op.Lock, op.Grant}]; use.entries > 1 {
				steps = append(steps, step{use.first, int32(i)})
			}
		}
	}
	// A release counts from its return, and after any acquire with the same stamp.
	at := func(op *Op) time.Duration {
		if op.Kind == Release {
			return op.Return
		}
		return op.Call
	}
	slices.SortFunc(steps, func(a, b step) int {
		if a.grant != b.grant {
			return cmp.Compare(a.grant, b.grant)
		}
		x, y := &ops[a.op], &ops[b.op]
		return cmp.Or(cmp.Compare(at(x), at(y)), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Outcome, y.Outcome), cmp.Compare(x.Return, y.Return))
	})
	var first *Op
	depth := 0
	for i, s := range steps {
		if i > 0 && s.grant != steps[i-1].grant {
			first = nil
		}
		switch op := &ops[s.op]; {
		case op.Kind == Release:
			depth--
		case first == nil:
			first, depth = op, 1
		case first.Outcome != OK || op.Call < first.Return:
			return int(s.op), reused(op, "before its first acquire had succeeded")
		case depth <= 0:
			return int(s.op), reused(op, "after its release")
		default:
			depth++
		}
	}
	return 0, nil
}

func reused(op *Op, when string) error {
	return fmt.Errorf("grant %.60q is acquired again %s: only a re-entry repeats a grant, and each attempt needs a new one", op.Grant, when)
}
