// Package model says what a lock is allowed to do, as porcupine models.
//
// Each function takes a valid history and returns a model with its operations,
// ready for porcupine.CheckOperations or porcupine.Visualize. The model is
// partitioned by lock name. An operation's Output is its index in the history's
// Ops, and its Input is private. Descriptions are plain text, with the names as
// the history gives them: escape them before they go into a page.
//
// These are the definitions, with no shortcut. Package checker gives the same
// verdicts much faster.
//
// The examples give a history, and after "=>" its verdict. Times are in seconds:
// "[2, 5]" is a call and its return, "at 2" is both, and operations with no time
// come one after another. The outcome is ok unless another is given. A1 is a grant
// of the client A. "permits 2" on one acquire stands for all.
package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
)

// An input is one step of a model.
type input struct {
	*history.Op
	// lock is the partition. An expire has no lock of its own, and joins every one.
	lock string
	// later marks an operation that follows its grant's first acquire.
	later bool
	// loss marks an operation that shows a hold to have ended too soon.
	loss bool
	// successes counts the calls of a first acquire's grant that succeed after it.
	successes int
	// base is the answer that a write builds on, or nil.
	base *history.Op
	// turn is the same for the reads and writes of one holder, and never zero.
	turn int
}

// A state is what a model remembers between steps. It is never changed in place.
type state[S any] interface {
	step(in *input) (S, bool)
	equal(other S) bool
	fmt.Stringer
}

// build is the one place where typed states meet porcupine's interfaces.
func build[S state[S]](start S, describe func(*input) string) porcupine.Model {
	return porcupine.Model{
		Partition: byLock,
		Init:      func() any { return start },
		Step: func(s, in, _ any) (bool, any) {
			next, ok := s.(S).step(in.(*input))
			if !ok {
				return false, s
			}
			return true, next
		},
		Equal:             func(a, b any) bool { return a.(S).equal(b.(S)) },
		DescribeOperation: func(in, _ any) string { return describe(in.(*input)) },
		DescribeState:     func(s any) string { return s.(S).String() },
	}
}

func byLock(ops []porcupine.Operation) [][]porcupine.Operation {
	groups := map[string][]porcupine.Operation{}
	for _, op := range ops {
		name := op.Input.(*input).lock
		groups[name] = append(groups[name], op)
	}
	var parts [][]porcupine.Operation
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		parts = append(parts, groups[name])
	}
	return parts
}

// operations collects a model's steps.
type operations []porcupine.Operation

func (o *operations) add(index int, in input, from, to time.Duration) {
	*o = append(*o, porcupine.Operation{Input: &in, Output: index, Call: int64(from), Return: int64(to)})
}

// numbered gives each client a row of porcupine's view, in the order of their names.
func (o operations) numbered() []porcupine.Operation {
	rows := map[string]int{}
	for _, op := range o {
		rows[op.Input.(*input).Client] = 0
	}
	for row, name := range slices.Sorted(maps.Keys(rows)) {
		rows[name] = row
	}
	for i := range o {
		o[i].ClientId = rows[o[i].Input.(*input).Client]
	}
	return o
}

func describeCall(in *input) string {
	text := fmt.Sprintf("%s %s", in.Client, in.Kind)
	if in.Shared {
		text += " shared"
	}
	if in.Kind == history.Read || in.Kind == history.Write {
		text += fmt.Sprintf(" %d", in.Value)
	}
	if in.Token != 0 {
		text += fmt.Sprintf(" (token %d)", in.Token)
	}
	if in.Outcome != history.OK && in.Outcome != "" {
		text += ": " + string(in.Outcome)
	}
	return text
}
