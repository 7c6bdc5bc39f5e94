package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// A Violation is a case that broke a property.
type Violation struct {
	Case     int              `json:"case"`
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	// Cause is the id of a broken promise's cause, if the servers' state showed one.
	Cause string `json:"cause,omitempty"`
	// Damage says that the break was not promised, and that the case broke another promise.
	Damage bool            `json:"damage,omitempty"`
	Kinds  []schedule.Kind `json:"kinds"`
	// Faults is how many fired, up to manyFaults.
	Faults int `json:"faults"`
	// Seed is the case's schedule, as a seed file. Shard files before version 3 lack it.
	Seed string `json:"seed,omitempty"`
}

// manyFaults stands for any count of faults from itself up. It bounds the number
// of classes of violation, and so the size of a Tally.
const manyFaults = 3

// String says what a violation is, for one that has no finding to show.
func (v Violation) String() string {
	return fmt.Sprintf("%s in case %d", Symptom(v.Property, v.Kinds), v.Case)
}

// schedule returns the case's schedule.
func (v Violation) schedule() (schedule.Schedule, error) {
	if v.Seed == "" {
		return schedule.Schedule{}, errors.New("a case must be run again, and this release of locksim draws other schedules: " +
			"merge with the release that ran the shards")
	}
	file, err := seedfile.Decode(strings.NewReader(v.Seed))
	return file.Schedule, err
}

// key is the violation's key in State.Triages. Shard files store it.
func (v Violation) key() string { return fmt.Sprint(v.Case, " ", v.Property) }

// mayShrinkTo reports whether v could shrink to a finding that has the given id, or symptom.
func (v Violation) mayShrinkTo(id string) bool {
	if strings.EqualFold(id, v.Cause) {
		return true
	}
	property, list, _ := strings.Cut(id, ":")
	kinds, err := schedule.ParseKinds(list)
	return err == nil && property == string(v.Property) && schedule.Within(kinds, v.Kinds)
}

// sameClass reports whether two violations broke one property in the same way:
// with one standing and one cause, and with as many faults of the same kinds.
func (v Violation) sameClass(other Violation) bool {
	sameFaults := v.Faults == other.Faults && slices.Equal(v.Kinds, other.Kinds)
	return v.Property == other.Property && v.standing() == other.standing() && v.Cause == other.Cause && sameFaults
}
