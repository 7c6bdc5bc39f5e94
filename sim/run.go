package sim

import (
	"context"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// A Schedule is one case: who runs, with what client options, and what goes wrong. A
// field that is left at zero has its default, so the zero Schedule is two
// clients that each take the lock once. docs/schedules.md describes the fields:
//
//	Seed                               uint64
//	Clients, Workers, Rounds           int
//	Names, Locks, ServerConfig         []string
//	Workload, Topology                 string
//	TTL, Work, Think, Patience         time.Duration
//	TTLs                               []time.Duration
//	Cluster, Vary, Together, Linger    bool
//	NoRenew, Recheck, Reenter, Shared  bool
//	OnWake                             "check", "renew" or "reenter"
//	OnError                            "retry", "reuse" or "idle"
//	Faults                             []Fault
//	Runtime                            "patched" or "stock"
type Schedule = schedule.Schedule

// A Fault is one thing that goes wrong in a [Schedule]. docs/schedules.md
// describes the fields:
//
//	Kind            FaultKind
//	Client          string
//	At              an anchor, such as "before-write"
//	Round, Message  int
//	Visit, Point    int
//	After, For, By  time.Duration
//	Zone            time.Duration
//	Drift           float64
//	Mode            a variant of the kind, such as "reply"
//	Servers         []int
//	Members         []string
//	Link            "lock" or "resource"
type Fault = schedule.Fault

// ReadSchedule reads the schedule in a saved or typed file, so that a test can
// give it to [Run] and assert on the verdicts. An error names the file and the line.
func ReadSchedule(path string) (Schedule, error) {
	file, err := report.ReadSeed(path)
	return file.AsSaved(), err
}

// Run runs one schedule and returns its history, which records each fault that
// fired. Of the options it uses only [WallClock].
//
// An error means that there is nothing to judge: the schedule is invalid, a
// server is missing or died, the lock panicked or froze simulated time, or no
// fault fired and yet a call never returned, or nothing was granted or written.
func Run(ctx context.Context, p Protocol, s Schedule, opts ...Option) (history.History, error) {
	protocol := lower(p)
	if err := protocol.Validate(); err != nil {
		return history.History{}, err
	}
	return search.History(ctx, protocol, search.Job{Schedule: s, Options: engine.Options{Wall: apply(opts).wall}})
}
