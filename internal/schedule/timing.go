package schedule

import (
	"slices"
	"time"
)

// Stagger is the time between one worker's start and the next's.
const Stagger = 20 * time.Millisecond

// LongestTTL is the longest TTL of any node of a resolved schedule.
func LongestTTL(s Schedule) time.Duration {
	return slices.Max(append([]time.Duration{s.TTL}, s.TTLs...))
}

// Backoff is about how long a worker waits before it makes a failed call again.
func Backoff(s Schedule) time.Duration { return min(s.TTL/10, time.Second) }

// SimultaneousStart is when the workers of a resolved schedule make their first call, if it is Together.
func SimultaneousStart(s Schedule) time.Duration {
	return time.Duration(s.Clients*s.Workers+5) * Stagger
}

// Horizon is the time at which the workers of a resolved schedule are told to
// stop. A healthy lock is done well before it; it bounds a lock that is stuck.
func Horizon(s Schedule) time.Duration {
	const handover = time.Second // allows for a lock that polls
	holds := s.Clients * s.Workers * s.Rounds
	// The sum is a float, since that of a schedule over the limits can overflow a Duration.
	total := float64(holds)*float64(s.Work+handover) + float64(s.Rounds)*float64(s.Think) + float64(3*LongestTTL(s))
	var latest time.Duration
	for _, f := range s.Faults {
		total += float64(f.For)
		if f.Kind == Jump && f.By < 0 {
			total -= float64(f.By)
		}
		if f.Kind == Crash {
			total += float64(LongestTTL(s))
		}
		latest = max(latest, f.After)
	}
	return time.Duration(min(total+float64(latest), 1e18))
}
