package loop

import (
	"runtime"
	"time"
)

// An Actor is a goroutine that takes turns with the loop's events, so that a
// script such as a worker's can be written as sequential code. An actor that is
// still waiting when the loop ends exits by runtime.Goexit.
type Actor struct {
	source *Source
	turn   chan struct{}
	alarm  *Event // set while it sleeps
}

// Go starts script as an actor on this source.
func (s *Source) Go(script func(*Actor)) *Actor {
	a := &Actor{source: s, turn: make(chan struct{})}
	s.After(0, a.resume)
	go func() {
		a.awaitTurn()
		script(a)
		s.loop.yield <- struct{}{}
	}()
	return a
}

func (a *Actor) resume() {
	a.alarm = nil
	a.turn <- struct{}{}
	<-a.source.loop.yield
}

func (a *Actor) awaitTurn() {
	select {
	case <-a.turn:
	case <-a.source.loop.quit:
		runtime.Goexit()
	}
}

// Sleep gives up the turn for d, or until Wake, and then until the source's gate is open.
func (a *Actor) Sleep(d time.Duration) {
	a.alarm = a.source.After(d, a.resume)
	a.source.loop.yield <- struct{}{}
	a.awaitTurn()
}

// Wake cuts a's sleep short. It does nothing if a is nil or is not asleep.
func (a *Actor) Wake() {
	if a != nil && a.alarm != nil {
		a.alarm.Cancel()
		a.alarm = a.source.After(0, a.resume)
	}
}

// Outside gives up the turn while f runs, so f may block but must not touch the
// loop's state.
func (a *Actor) Outside(f func()) {
	a.source.loop.yield <- struct{}{}
	f()
	a.source.After(0, a.resume)
	a.awaitTurn()
}
