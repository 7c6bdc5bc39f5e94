package loop_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/loop"
)

// A fixture is a loop in a bubble, and a log of what ran when.
type fixture struct {
	*loop.Loop
	steps atomic.Int64
	log   []string
}

// simulate calls setUp, runs the loop for an hour, and returns the log. It fails
// the test if a goroutine outlives the loop.
func simulate(t *testing.T, setUp func(*fixture)) []string {
	t.Helper()
	f := &fixture{}
	synctest.Test(t, func(*testing.T) {
		f.Loop = loop.New(synctest.Wait, &f.steps)
		done := false
		f.Source(loop.Rank{}, nil).At(time.Hour, func() { done = true })
		setUp(f)
		f.Run(func() bool { return done })
	})
	return f.log
}

func (f *fixture) note(what string) { f.log = append(f.log, fmt.Sprint(f.Now(), " ", what)) }

// noting returns an event's function, which logs that it ran.
func (f *fixture) noting(what string) func() { return func() { f.note(what) } }

// ranked returns a source with no gate.
func (f *fixture) ranked(rank int32) *loop.Source { return f.Source(loop.Rank{rank}, nil) }

func TestEventsRunByTimeThenRankThenPosting(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		f.ranked(1).After(2*time.Second, f.noting("latest"))
		f.Source(loop.Rank{2, 0, 0, 0, 0, 1}, nil).After(time.Second, f.noting("the last part of a rank counts"))
		f.ranked(2).After(time.Second, f.noting("posted first"))
		f.ranked(2).After(time.Second, f.noting("posted second"))
		f.Source(loop.Rank{1, 9}, nil).After(time.Second, f.noting("lowest rank"))
	})
	assert.Equal(t, []string{
		"1s lowest rank", "1s posted first", "1s posted second", "1s the last part of a rank counts", "2s latest",
	}, log)
}

func TestANegativeDelayDoesNotJumpTheQueue(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		f.ranked(1).After(time.Second, func() {
			f.ranked(3).After(-time.Second, f.noting("negative"))
			f.ranked(2).After(0, f.noting("zero"))
		})
	})
	assert.Equal(t, []string{"1s zero", "1s negative"}, log)
}

// Each goroutine wakes at the same instant, yields a random number of times, and
// then posts. The loop must wait for them all before it picks an event.
func TestTheOrderDoesNotDependOnWhichGoroutinePostsFirst(t *testing.T) {
	const goroutines = 8
	var want []string
	for rank := range goroutines {
		want = append(want, fmt.Sprint("1s ", rank))
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := simulate(t, func(f *fixture) {
			for _, rank := range random.Perm(goroutines) {
				yields := random.IntN(20)
				go func() {
					time.Sleep(time.Second)
					for range yields {
						runtime.Gosched()
					}
					f.ranked(int32(rank)).After(0, f.noting(fmt.Sprint(rank)))
				}()
			}
		})
		require.Equal(t, want, log, "seed %d", seed)
	}
}

// The expected log comes from sorting, with no queue.
func TestRandomEventsGatesAndCancelsRunInTheStatedOrder(t *testing.T) {
	type event struct {
		id       int
		rank     int32
		due, ran time.Duration
	}
	openings := []time.Duration{0, 2 * time.Second, 4 * time.Second, loop.Forever}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []event
		log := simulate(t, func(f *fixture) {
			for id := range 30 {
				gate := &loop.Gate{}
				gate.Shut(openings[random.IntN(len(openings))])
				e := event{id: id, rank: random.Int32N(3), due: time.Duration(random.IntN(6)) * time.Second}
				e.ran = max(e.due, gate.Until())
				posted := f.Source(loop.Rank{e.rank}, gate).At(e.due, f.noting(fmt.Sprint(id)))
				if random.IntN(5) == 0 {
					posted.Cancel()
				} else if e.ran != loop.Forever {
					events = append(events, e)
				}
			}
		})
		slices.SortStableFunc(events, func(a, b event) int {
			return cmp.Or(cmp.Compare(a.ran, b.ran), cmp.Compare(a.due, b.due), cmp.Compare(a.rank, b.rank))
		})
		var want []string
		for _, e := range events {
			want = append(want, fmt.Sprint(e.ran, " ", e.id))
		}
		require.Equal(t, want, log, "seed %d", seed)
	}
}

func TestAGateHoldsEventsThatWerePostedBeforeItShut(t *testing.T) {
	for name, row := range map[string]struct {
		shutAgain time.Duration
		want      []string
	}{
		"an earlier time changes nothing": {4 * time.Second, []string{"2s ungated", "5s gated", "5s gated later"}},
		"a later time holds them longer":  {8 * time.Second, []string{"2s ungated", "8s gated", "8s gated later"}},
		"Forever drops them":              {loop.Forever, []string{"2s ungated"}},
	} {
		log := simulate(t, func(f *fixture) {
			var gate loop.Gate
			f.Source(loop.Rank{1}, &gate).At(2*time.Second, f.noting("gated"))
			f.Source(loop.Rank{1}, &gate).At(4*time.Second, f.noting("gated later"))
			f.ranked(2).At(2*time.Second, f.noting("ungated"))
			f.ranked(2).At(time.Second, func() { gate.Shut(5 * time.Second) })
			f.ranked(2).At(3*time.Second, func() { gate.Shut(row.shutAgain) })
		})
		assert.Equal(t, row.want, log, name)
	}
}

func TestCancelDropsAnEventEvenInItsOwnInstant(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		past := f.ranked(1).At(time.Second, f.noting("already run"))
		next := f.ranked(3).At(time.Second, f.noting("cancelled"))
		f.ranked(4).At(time.Second, f.noting("kept"))
		f.ranked(2).At(time.Second, func() {
			past.Cancel()
			next.Cancel()
			(*loop.Event)(nil).Cancel()
		})
	})
	assert.Equal(t, []string{"1s already run", "1s kept"}, log)
}

func TestStepsCountOnlyTheEventsThatRun(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.ranked(1).After(time.Second, func() {})
		f.ranked(1).After(time.Second, func() {}).Cancel()
		f.ranked(1).After(time.Minute, func() { assert.EqualValues(t, 2, f.steps.Load()) })
	})
}

func TestWhatAnEventWakesSettlesBeforeTheNextEvent(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		woken := make(chan struct{})
		go func() {
			<-woken
			f.ranked(2).After(0, f.noting("posted by the goroutine"))
		}()
		f.ranked(1).At(time.Second, func() { close(woken) })
		f.ranked(3).At(time.Second, f.noting("posted long before"))
	})
	assert.Equal(t, []string{"1s posted by the goroutine", "1s posted long before"}, log)
}

func TestTurnReleasesGoroutinesInOrderOfRank(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		for _, rank := range []int32{2, 3, 1} {
			go func() {
				time.Sleep(time.Second)
				f.ranked(rank).Turn()
				f.note(fmt.Sprint(rank))
			}()
		}
	})
	assert.Equal(t, []string{"1s 1", "1s 2", "1s 3"}, log)
}

func TestATurnThatNeverComesEndsWithTheLoop(t *testing.T) {
	var released time.Duration
	simulate(t, func(f *fixture) {
		var gate loop.Gate
		gate.Shut(loop.Forever)
		go func() {
			f.Source(loop.Rank{1}, &gate).Turn()
			released = f.Now()
		}()
	})
	assert.Equal(t, time.Hour, released)
}

func TestOnTheWallClockAnEventIsNeverEarly(t *testing.T) {
	const delay = 5 * time.Millisecond
	l := loop.New(func() {}, new(atomic.Int64))
	var ran time.Duration
	go l.Source(loop.Rank{}, nil).At(delay, func() { ran = l.Now() })
	l.Run(func() bool { return ran != 0 })
	assert.GreaterOrEqual(t, ran, delay)
}
