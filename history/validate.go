package history

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxTime keeps the difference of any two stamps inside a Duration.
const maxTime = time.Duration(1<<62 - 1)

var (
	kinds    = []Kind{Acquire, Renew, Release, Read, Write, Check, Stop, Expire, Fault, Probe}
	outcomes = []Outcome{OK, No, Unknown, Done}
)

// Validate reports the first operation that makes no sense, such as one that
// returns before its call or uses another client's grant.
func (h History) Validate() error {
	if i, err := validate(h.Ops); err != nil {
		return fmt.Errorf("operation %d: %w", i, err)
	}
	return nil
}

// validate returns the index of a bad operation, and what is wrong with it.
func validate(ops []Op) (int, error) {
	grants := grantIndex{ops: ops, uses: make(map[grantKey]grantUse, len(ops)/2)}
	for i := range ops {
		if err := ops[i].validate(); err != nil {
			return i, err
		}
		if err := grants.add(i); err != nil {
			return i, err
		}
	}
	if i, err := grants.validateLockNames(); err != nil {
		return i, err
	}
	if i, err := validatePermits(ops); err != nil {
		return i, err
	}
	return grants.validateReentries()
}

const maxPermits = 10_000

// validatePermits refuses an acquire that gives its lock another number of permits than the first did, and returns its index.
func validatePermits(ops []Op) (int, error) {
	byLock := map[string]int{}
	for i := range ops {
		op := &ops[i]
		if op.Kind != Acquire {
			continue
		}
		permits, before := max(op.Permits, 1), byLock[op.Lock]
		if before == 0 {
			byLock[op.Lock] = permits
		} else if permits != before {
			return i, fmt.Errorf(`"permits" is %d here, and %d on an earlier acquire of the same lock: each must give the same number`, permits, before)
		}
	}
	return 0, nil
}

// isCall reports whether k is a client's request to the lock or to the resource.
func (k Kind) isCall() bool {
	return k == Acquire || k == Renew || k == Release || k == Read || k == Write
}

// needsGrant reports whether an operation of kind k must name its grant.
func (k Kind) needsGrant() bool {
	return k == Acquire || k == Renew || k == Release || k == Check || k == Stop
}

// validate checks what can be told from op alone.
func (op *Op) validate() error {
	callTooFar := op.Call > maxTime || op.Call < -maxTime
	returnTooFar := op.Return > maxTime && op.Return != Never
	switch {
	case !slices.Contains(kinds, op.Kind):
		return fmt.Errorf("unknown op %.60q", op.Kind)
	case op.Client == "" && op.Kind != Fault && op.Kind != Probe:
		return missingField("client", op.Kind)
	case op.Grant == "" && op.Kind.needsGrant():
		return missingField("grant", op.Kind)
	case callTooFar || returnTooFar:
		return errors.New("a time is past the limit of 146 years from the origin")
	case op.Return < op.Call:
		return fmt.Errorf("the return is %v before the call", op.Call-op.Return)
	case op.TTL < 0:
		return fmt.Errorf("the ttl is negative: %v", op.TTL)
	case op.SessionTTL < 0:
		return fmt.Errorf("the session_ttl is negative: %v", op.SessionTTL)
	case op.Renewed && op.Kind != Acquire:
		return fmt.Errorf(`only an acquire can be "renewed", and this op is %q`, op.Kind)
	case op.Permits != 0 && op.Kind != Acquire:
		return fmt.Errorf(`only an acquire can have "permits", and this op is %q`, op.Kind)
	case op.Permits < 0 || op.Permits > maxPermits:
		return fmt.Errorf("the permits are %d, and must be from 1 to %d", op.Permits, maxPermits)
	case op.Permits > 1 && op.Shared:
		return errors.New(`a semaphore has no shared mode, and this acquire has both "permits" and the mode "shared"`)
	}
	return op.validateOutcome()
}

func (op *Op) validateOutcome() error {
	needsReturn := op.Kind.isCall() || op.Kind == Check
	needsOutcome := needsReturn || op.Kind == Probe
	switch {
	case op.Outcome == "" && needsOutcome:
		return missingField("outcome", op.Kind)
	case op.Outcome != "" && !slices.Contains(outcomes, op.Outcome):
		return fmt.Errorf("unknown outcome %.60q", op.Outcome)
	case op.Outcome == Done && needsOutcome && op.Kind != Release:
		return fmt.Errorf(`only a release can have the outcome "done", and this op is %q`, op.Kind)
	case op.Return == Never && needsReturn && op.Outcome != Unknown:
		return fmt.Errorf(`missing field "return": the outcome is %q, but a call that did not return is "unknown"`, op.Outcome)
	}
	return nil
}

func missingField(name string, k Kind) error {
	return fmt.Errorf("missing field %q, which op %q needs", name, k)
}
