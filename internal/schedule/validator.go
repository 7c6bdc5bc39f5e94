package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/locksim/locksim/internal/text"
)

// An Error is what is wrong with a schedule, and where.
type Error struct {
	Fault int    // from 1, or 0 if it is not in a fault
	Field string // its name in a file
	Err   error
}

func (e *Error) Error() string {
	if e.Fault > 0 {
		return fmt.Sprintf("fault %d: %s: %v", e.Fault, e.Field, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.Field, e.Err)
}

// A validator keeps the first error of a series of checks.
type validator struct {
	fault int // the fault being checked, from 1, or 0
	err   *Error
}

// add records err, which may be nil, as a mistake in field.
func (c *validator) add(field string, err error) {
	if c.err == nil && err != nil {
		c.err = &Error{c.fault, field, err}
	}
}

// refuse records a mistake in field if bad is true.
func (c *validator) refuse(field string, bad bool, why string) {
	if bad {
		c.add(field, errors.New(why))
	}
}

// inRange checks that v is from low to high.
func inRange[T int | time.Duration | float64](c *validator, field string, v, low, high T) {
	switch {
	case v < 0 && low >= 0:
		c.add(field, fmt.Errorf("%v is negative", v))
	case v < low || v > high || math.IsNaN(float64(v)):
		c.add(field, fmt.Errorf("%v is outside the limits, %v to %v", v, low, high))
	}
}

// oneOf sets v to the member of known that it spells, or to the first if v is empty.
func oneOf[T ~string](c *validator, field string, v *T, known []T) {
	found, err := text.Find(field, string(cmp.Or(*v, known[0])), known)
	c.add(field, err)
	*v = found
}

// unused refuses a field that is set, and that a fault of kind does not use.
func (c *validator) unused(field string, set bool, kind Kind) {
	if set {
		c.add(field, fmt.Errorf("%s does not use it", kind))
	}
}
