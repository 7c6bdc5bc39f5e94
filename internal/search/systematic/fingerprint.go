package systematic

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// Fingerprint changes when a release makes other cases from the same runs, or puts them in another order. It
// explores to depth 2 with no lock, taking every run to have had one point of each kind, a heartbeat, and one length for each moment.
func Fingerprint(space schedule.Space) (sum uint64) {
	e := New(space, 0, 2)
	for len(e.plan.Levels) <= 2 {
		for _, c := range e.Next() {
			sum = hash(sum, c.Schedule)
			if c.Scout {
				e.Learn(c, sampleReading(c), false)
			}
		}
	}
	return hash(sum, e.plan)
}

func sampleReading(c *Case) Reading {
	r := Reading{Fired: true, ClockRead: true, Shares: true, Doubt: Doubt{Call: history.Release}}
	for kind := range Code + 1 {
		class := string(rune('a' + kind))
		trigger := schedule.Fault{Client: "A", At: []schedule.Anchor{schedule.AtAcquire, schedule.AtRenew}[kind%2], Round: 1}
		r.Points = append(r.Points, Point{
			Kind: kind, Class: class, Step: class, Trigger: trigger,
			Holding: trigger.At == schedule.AtRenew, Shared: kind == Work, Routine: kind == Handshake, First: kind == Query,
		})
	}
	heartbeat := r.Points[Command]
	heartbeat.Class, heartbeat.Step, heartbeat.Routine = "heartbeat", "heartbeat", true
	r.Points = append(r.Points, heartbeat)
	r.Holds = r.Points[Work : Work+1]
	for moment := range PastLongLease + 1 {
		r.Lengths = append(r.Lengths, Length{For: time.Duration(1+moment) * time.Second, Moment: moment, Rest: time.Second})
	}
	if c.Point != nil && c.Point.Kind == Command {
		takeOver := Point{Kind: Command, Class: "new", Step: "new", Trigger: schedule.Fault{Client: "B", At: schedule.AtAcquire, Round: 1}}
		r.Overlapped, r.Rivals, r.Next = r.Points[Work:Work+1], []Point{r.Points[Work], r.Points[Query], takeOver}, r.Points[Command:Command+1]
		r.NextGrant, r.NextWork, r.Ends = &r.Points[Edge], &r.Points[Work], time.Minute
	}
	return r
}
