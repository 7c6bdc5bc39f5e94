package pool

import (
	"errors"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
)

// A request asks a worker to run a job on the protocol with the given name.
type request struct {
	Protocol string
	Job      search.Job
}

// A reply is what search.Local returned in the worker. Failure is nil if it returned no error.
type reply struct {
	Case    search.Case
	Failure *failure
}

func newReply(c search.Case, err error) reply {
	if err == nil {
		return reply{Case: c}
	}
	missing, _ := errors.AsType[*driver.MissingError](err)
	return reply{Case: c, Failure: &failure{Text: err.Error(), Missing: missing}}
}

func (r reply) err() error {
	if r.Failure == nil {
		return nil
	}
	return r.Failure
}

// A failure is an error that has crossed from a worker: its text, and the cause
// that callers look for in it.
type failure struct {
	Text    string
	Missing *driver.MissingError
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error {
	if f.Missing == nil {
		return nil
	}
	return f.Missing
}
