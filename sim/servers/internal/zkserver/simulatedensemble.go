package zkserver

import (
	"errors"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// electionInterval is how often a fault that waits for an election looks at the members.
const electionInterval = 250 * time.Millisecond

var errFinished = errors.New("the case is over")

// simulatedEnsemble is a launcher's three servers for one case.
type simulatedEnsemble struct {
	*simulated
	done chan struct{}
}

func (e *simulatedEnsemble) Begin(env driver.Env) error {
	e.done = make(chan struct{})
	return e.simulated.Begin(env)
}

func (e *simulatedEnsemble) Finish() error {
	if e.done != nil {
		close(e.done)
	}
	return e.simulated.Finish()
}

// Failover implements driver.Cluster. However short d is, the leader stays away
// until the others have elected its successor.
func (e *simulatedEnsemble) Failover(isolate bool, d time.Duration) error {
	replaced := func(roles string, old int) bool { return strings.Contains(roles[:old]+roles[old+1:], "L") }
	if isolate {
		return e.strikeLeader(doIsolate, d, replaced, doRejoin)
	}
	return e.strikeLeader(doKill, d, replaced, doStart)
}

// Stall implements driver.Staller, by freezing the leader.
func (e *simulatedEnsemble) Stall(d time.Duration) error {
	return e.strikeLeader(doFreeze, d, func(string, int) bool { return true }, doThaw)
}

// Start implements driver.Restarter, and returns when the ensemble is healthy.
func (e *simulatedEnsemble) Start() error {
	err := e.simulated.Start()
	if err == nil {
		err = e.await(healthy)
	}
	return unlessFinished(err)
}

// strikeLeader gives the leader the command begin and, once d has passed and
// mayEnd holds, the command end. It returns when the ensemble is healthy again.
func (e *simulatedEnsemble) strikeLeader(
	begin byte, d time.Duration, mayEnd func(roles string, leader int) bool, end byte,
) error {
	var leader int
	send := func(kind byte) error {
		return e.after(0, func() error { return e.step(command{kind: kind, member: leader}) })
	}
	for _, stage := range []func() error{
		func() error {
			return e.await(func(roles string) bool {
				leader = strings.Index(roles, "L")
				return healthy(roles)
			})
		},
		func() error { return send(begin) },
		func() error { return e.after(d, func() error { return nil }) },
		func() error { return e.await(func(roles string) bool { return mayEnd(roles, leader) }) },
		func() error { return send(end) },
		func() error { return e.await(healthy) },
	} {
		if err := stage(); err != nil {
			return unlessFinished(err)
		}
	}
	return nil
}

func unlessFinished(err error) error {
	if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

// await looks at the roles now, and then every electionInterval, until they are wanted.
func (e *simulatedEnsemble) await(wanted func(roles string) bool) error {
	giveUp := e.env.Elapsed() + e.launcher.timing.formLimit()
	for wait, done := time.Duration(0), false; !done; wait = electionInterval {
		err := e.after(wait, func() error {
			done = wanted(e.roles)
			if !done && e.env.Elapsed() > giveUp {
				return e.notFormed()
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// after has the scheduler run f, so that f has a fixed place among the messages
// of the same instant, and waits for it.
func (e *simulatedEnsemble) after(d time.Duration, f func() error) error {
	result := make(chan error, 1)
	e.env.After(d, func() error {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !e.finished {
			result <- f()
		}
		return nil
	})
	select {
	case err := <-result:
		return err
	case <-e.done:
		return errFinished
	}
}
