package sim

// An Option changes how [Check], [Fuzz], [Schedules] or [Run] works.
type Option func(*settings)

type settings struct {
	wall      bool
	faults    []FaultKind // nil for the default
	cases     int
	depth     *int
	processes int
	everyCore bool // in place of processes
	seed      *uint64
	workload  string
	accepted  []string
}

func apply(opts []Option) settings {
	s := settings{processes: 1}
	for _, opt := range opts {
		opt(&s)
	}
	return s
}

// WallClock runs on real time, against stock servers with their own socket
// layers. Node.Addr is then a real loopback port, so a client that cgo
// calls can be tested. Cases take seconds each and do not replay exactly, and
// Jump does not apply.
func WallClock() Option { return func(s *settings) { s.wall = true } }

// Faults limits the search to the given kinds, or to none. The default is
// [ClientFaults], Jump, Reject, Compact, Evict, Failover in a topology, and any other kind that the protocol promises to survive.
//
// Each kind that is given must reach the lock, or the test fails. The whole of
// [ClientFaults], with or without Jump, and the list of all kinds, ask only for
// those that can.
func Faults(kinds ...FaultKind) Option {
	return func(s *settings) { s.faults = append([]FaultKind{}, kinds...) }
}

// Cases sets the number of cases to search, unless -rapid.checks or RAPID_CHECKS is
// given. The default is 3,000, or as many more as it takes to try every single fault, and
// 5 on the wall clock. -short runs a fifth. More follow if some kind of fault has not fired.
func Cases(n int) Option { return func(s *settings) { s.cases = n } }

// Depth has [Check] try every placement of up to n faults, from 0 to 3, however long that
// takes: minutes for 2, and hours for 3. It reports its progress on standard error.
// [Cases], -rapid.checks and -short still set the length, and the search then says how far it got.
func Depth(n int) Option { return func(s *settings) { s.depth = &n } }

// Processes has [Check] run cases in up to n processes, the test's own included. The default is 1. The others start
// after 100 cases, and each runs the test again, with its share of the cases in this call of Check.
// So the test must be safe to run several times at once, and must not depend on what the cases write to its variables.
//
// It has no effect on the wall clock, on Windows, or under a profile or -cover.
func Processes(n int) Option {
	return func(s *settings) { s.processes, s.everyCore = n, false }
}

// EveryCore is [Processes] with one for each core. Parallel tests that give it share the cores.
func EveryCore() Option { return func(s *settings) { s.everyCore = true } }

// Seed fixes the search's seed, unless -rapid.seed is given. By default each
// run has a new one.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = &seed } }

// Workload says what the protected resource stands for: "counter" (the default),
// "inventory", "transfer" or "upload".
func Workload(name string) Option { return func(s *settings) { s.workload = name } }

// Accept marks known findings, by the ids that failures print, such as
// "wrong-delete:release:DEL". They are still reported, but only new ones fail the
// test, and a search that meets none of one says that it has gone.
//
// A property and its faults, such as "lease:delay+reset", accept whatever breaks that property
// under just those faults. One of lease also covers notice and retention where it breaks those
// too, and one of progress covers handover.
func Accept(ids ...string) Option {
	return func(s *settings) { s.accepted = append(s.accepted, ids...) }
}
