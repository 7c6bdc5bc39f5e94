package trace

import (
	"time"

	"github.com/locksim/locksim/history"
)

// A Life is the changes to one entry of one lane, from its creation until its removal or the end of the case.
type Life []*Change

// Lives returns the life of every entry, in the order of their creation.
func (t *Trace) Lives() (lives []Life) {
	type place struct {
		lane int
		Identity
	}
	living := map[place]int{}
	for i := range t.Changes {
		c := &t.Changes[i]
		p := place{c.Lane, c.Entry.Identity()}
		n, known := living[p]
		if !known {
			n, lives = len(lives), append(lives, nil)
			living[p] = n
		}
		lives[n] = append(lives[n], c)
		if c.Step == Removed {
			delete(living, p)
		}
	}
	return lives
}

// End is when the entry was removed, or history.Never.
func (l Life) End() time.Duration {
	last := l[len(l)-1]
	if last.Step == Removed {
		return last.At
	}
	return history.Never
}

// At returns the change that gave the entry its state at a given time, or nil if it did not exist then.
func (l Life) At(at time.Duration) (latest *Change) {
	for _, c := range l {
		if c.At > at {
			break
		}
		latest = c
	}
	if latest != nil && latest.Step == Removed {
		return nil
	}
	return latest
}
