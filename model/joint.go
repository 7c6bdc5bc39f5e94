package model

import (
	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
)

// Joint wants one order that satisfies both Lease and Token. Two acquires that
// overlap can take their tokens in either order, but the leases may show which
// of them held the lock first:
//
//	A acquire [0, 1] token 2 until 10   B acquire [0, 12] token 1 until 20
//	=> token broken, lease ok
//
// A semaphore's holders overlap, so there Joint asks nothing of the tokens, and Token alone judges them.
func Joint(h history.History) (porcupine.Model, []porcupine.Operation) {
	return build(joint{leases: leases{now: -history.Never}}, describeCall), leaseOperations(h)
}

type joint struct {
	leases leases
	token  lastToken
}

func (s joint) step(in *input) (joint, bool) {
	token, ok := s.token, true
	if permits(in.Op) == 1 {
		token, ok = s.token.step(in)
	}
	if !ok {
		return s, false
	}
	leases, ok := s.leases.step(in)
	return joint{leases, token}, ok
}

func (s joint) equal(other joint) bool { return s.token == other.token && s.leases.equal(other.leases) }

func (s joint) String() string { return s.leases.String() + "; " + s.token.String() }
