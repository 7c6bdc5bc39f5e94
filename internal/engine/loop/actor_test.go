package loop_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/loop"
)

func TestActorsTakeTurnsWithEventsByRank(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		for _, rank := range []int32{3, 1} {
			f.ranked(rank).Go(func(a *loop.Actor) {
				f.note(fmt.Sprint(rank, " starts"))
				a.Sleep(time.Second)
				f.note(fmt.Sprint(rank, " wakes"))
			})
		}
		f.ranked(2).At(time.Second, f.noting("event"))
	})
	assert.Equal(t, []string{"0s 1 starts", "0s 3 starts", "1s 1 wakes", "1s event", "1s 3 wakes"}, log)
}

// On the wall clock nothing settles between events, so only the hand-over keeps actors apart.
func TestOnlyOneActorRunsAtATime(t *testing.T) {
	const actors, turns = 5, 50
	l := loop.New(func() {}, new(atomic.Int64))
	var running, finished atomic.Int32
	for rank := range int32(actors) {
		random := rand.New(rand.NewPCG(1, uint64(rank)))
		l.Source(loop.Rank{rank}, nil).Go(func(a *loop.Actor) {
			defer finished.Add(1)
			for range turns {
				assert.EqualValues(t, 1, running.Add(1))
				runtime.Gosched()
				running.Add(-1)
				if random.IntN(2) == 0 {
					a.Sleep(0)
				} else {
					a.Outside(runtime.Gosched)
				}
			}
		})
	}
	l.Run(func() bool { return finished.Load() == actors })
}

func TestWakeCutsOneSleepShort(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		sleeper := f.ranked(1).Go(func(a *loop.Actor) {
			a.Sleep(10 * time.Second)
			f.note("woken")
			a.Sleep(time.Minute)
			f.note("slept in full")
		})
		f.ranked(2).At(time.Second, func() {
			sleeper.Wake()
			sleeper.Wake()
			f.note("the waker keeps its turn")
		})
	})
	assert.Equal(t, []string{"1s the waker keeps its turn", "1s woken", "1m1s slept in full"}, log)
}

func TestWakeDoesNothingToAnActorThatIsNotAsleep(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		actor := f.ranked(2).Go(func(a *loop.Actor) {
			a.Sleep(time.Second)
			a.Wake()
			a.Outside(func() { time.Sleep(2 * time.Second) })
			a.Sleep(2 * time.Second)
			f.note("done")
		})
		for _, at := range []time.Duration{0, 2 * time.Second, time.Minute} { // before it starts, outside, after it ends
			f.ranked(1).At(at, actor.Wake)
		}
		(*loop.Actor)(nil).Wake()
	})
	assert.Equal(t, []string{"5s done"}, log)
}

func TestAShutGateKeepsAnActorFromItsTurn(t *testing.T) {
	for name, wait := range map[string]func(*loop.Actor){
		"after a sleep":  func(a *loop.Actor) { a.Sleep(2 * time.Second) },
		"after a wake":   func(a *loop.Actor) { a.Sleep(time.Minute) },
		"after its call": func(a *loop.Actor) { a.Outside(func() { time.Sleep(2 * time.Second) }) },
	} {
		log := simulate(t, func(f *fixture) {
			var gate loop.Gate
			actor := f.Source(loop.Rank{1}, &gate).Go(func(a *loop.Actor) {
				wait(a)
				f.note("resumed")
			})
			f.ranked(2).At(time.Second, func() { gate.Shut(5 * time.Second) })
			f.ranked(2).At(3*time.Second, actor.Wake)
		})
		assert.Equal(t, []string{"5s resumed"}, log, name)
	}
}

func TestEventsRunWhileAnActorIsOutside(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		reply := make(chan struct{})
		f.ranked(3).Go(func(a *loop.Actor) {
			a.Outside(func() { <-reply })
			f.note("back")
		})
		f.ranked(1).At(time.Second, func() { close(reply) })
		f.ranked(2).At(time.Second, f.noting("a lower rank"))
	})
	assert.Equal(t, []string{"1s a lower rank", "1s back"}, log)
}

func TestAnActorThatIsLeftWaitingExitsWithTheLoop(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		f.ranked(1).Go(func(a *loop.Actor) {
			defer f.note("deferred")
			a.Sleep(2 * time.Hour)
			f.note("returned")
		})
		var dead loop.Gate
		dead.Shut(loop.Forever)
		f.Source(loop.Rank{2}, &dead).Go(func(*loop.Actor) { f.note("started") })
	})
	assert.Equal(t, []string{"1h0m0s deferred"}, log)
}
