package sqlserver

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/process"
)

// firstReady returns the oldest link whose wait is over, or nil if the server is
// quiet. last is the link that had the last turn, if any has.
//
// Tasks that wake together may queue for a mutex, and look asleep meanwhile, so
// it looks until it finds nothing new. A statement may also wait for a thread of
// the background, so before calling that quiet it looks at those, and then at
// the links again.
func (s *stepper) firstReady(last *link, deadline process.Deadline) (*link, error) {
	seen, backgroundAsleep := 0, false
	for !deadline.Passed() {
		woken, stirring, err := s.survey(last)
		switch {
		case err != nil:
			return nil, err
		case stirring:
			backgroundAsleep = false
			yield()
		case len(woken) != seen:
			seen = len(woken)
		case len(woken) > 0:
			return woken[0], nil
		case backgroundAsleep || !s.anyBlocked():
			return nil, nil
		default:
			if backgroundAsleep = s.backgroundAsleep(); !backgroundAsleep {
				yield()
			}
		}
	}
	return nil, fmt.Errorf("not quiet after %v of real time", stepLimit)
}

// survey returns the links that want a turn, and whether any other is awake.
func (s *stepper) survey(last *link) (woken []*link, stirring bool, err error) {
	for _, l := range s.links {
		// Nobody else has run since it found nothing to do.
		if l == last && l.slot.state.Load() == idle {
			continue
		}
		asleep, exists := l.task.look()
		switch {
		case !l.slot.waiting():
			woken = append(woken, l)
		case !exists:
			return nil, false, errVanished
		case !asleep:
			stirring = true
		}
	}
	return woken, stirring, nil
}

func (s *stepper) anyBlocked() bool {
	return slices.ContainsFunc(s.links, func(l *link) bool { return l.slot.state.Load() == blocked })
}

// awaitBackground returns when the background has been seen asleep twice in a row,
// since one thread may wake another that has just been looked at. A server that
// stays busy is left for the next step to report.
func (s *stepper) awaitBackground() {
	for deadline, looks := process.After(stepLimit), 0; looks < 2 && !deadline.Passed(); {
		if looks++; !s.backgroundAsleep() {
			looks = 0
			yield()
		}
	}
}

func (s *stepper) backgroundAsleep() bool {
	if s.table.backgroundWaking() {
		return false
	}
	ids := slices.DeleteFunc(threads(s.pid), func(tid int) bool {
		return slices.ContainsFunc(s.links, func(l *link) bool { return int(l.slot.tid.Load()) == tid })
	})
	s.keepOnly(ids)
	for _, tid := range ids {
		t, known := s.background[tid]
		if !known {
			var err error
			if t, err = openTask(s.pid, tid); err != nil {
				continue // it has just ended
			}
			s.background[tid] = t
		}
		if asleep, exists := t.look(); exists && !asleep {
			return false
		}
	}
	return true
}

// keepOnly forgets the background's threads that are not listed.
func (s *stepper) keepOnly(ids []int) {
	for tid, t := range s.background {
		if !slices.Contains(ids, tid) {
			t.close()
			delete(s.background, tid)
		}
	}
}
