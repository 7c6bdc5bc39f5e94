package systematic

import (
	"slices"

	"github.com/locksim/locksim/internal/schedule"
)

// A treatment says which first faults the programs of one role get at the steps that another program has had them at.
// A step that is new gets every fault, whatever the role.
type treatment struct {
	// points is nil if it gets none there.
	points func(*Point) bool
	faults func(effect) bool
	// last has them strike the last point of each class, and not the first.
	last bool
	// soon puts them before those of the other roles.
	soon bool
	// ownTiming says that its steps do not stand for those of another role, since its leases and timeouts fall elsewhere.
	ownTiming bool
	// reconnects says that on a cluster it also gets the faults after which a client may come back to another member.
	reconnects bool
}

var treatments = map[schedule.Role]treatment{
	// At the first point of a class the queue is long, and the connections are new.
	schedule.Crowd: {points: anyPoint, faults: func(effect) bool { return true }, soon: true, reconnects: true},
	// After the last, nobody comes to heal what went wrong.
	schedule.Pair:     {points: anyPoint, faults: effect.isMain, last: true},
	schedule.Siblings: {points: anyPoint, faults: effect.isMain},
	// With no rival between them, its second hold meets just what its first left.
	schedule.Alone: {points: func(p *Point) bool { return p.Kind == Command }, faults: effect.isMain},
	// The holder lives on the renewals of whatever its acquire left, and the waiter waits out several leases.
	schedule.Long: {
		points: func(p *Point) bool {
			holds := p.inWork() && p.Kind != Code
			isHolder, inAcquire := p.Trigger.Client == schedule.LongHolder, p.Trigger.At == schedule.AtAcquire
			acquires := isHolder && inAcquire && p.Kind == Command
			looks := !isHolder && inAcquire && p.Kind == Query
			return acquires || holds || looks || p.Kind == Wait
		},
		faults: effect.isMain, soon: true, ownTiming: true,
	},
	// A renewal for a short TTL can land on a longer lease.
	schedule.Mixed: {points: func(p *Point) bool { return p.inWork() && p.Kind == Command }, faults: effect.isMain, ownTiming: true},
	// The acquire runs out of time while it is held up.
	schedule.Impatient: {
		points: func(p *Point) bool {
			asksOrWaits := p.Kind == Command || p.Kind == Wait
			return p.Trigger.At == schedule.AtAcquire && asksOrWaits
		},
		faults: effect.holdsUp, ownTiming: true,
	},
	// At the end of the hold even a short delay outlasts the lease, and its one rival has nobody to beat it to the lock.
	schedule.Tight: {
		points: func(p *Point) bool {
			ends := p.Trigger.At == schedule.AtWrite || p.Trigger.At == schedule.AtRelease
			asks := ends && p.Sent != nil
			return asks || p.Kind == Work
		},
		faults: effect.holdsUp, ownTiming: true,
	},
	// A request can be held up past the lease's end while its sender still awaits the answer, and then lands on a lock that has moved on.
	schedule.Brief: {points: anyPoint, faults: effect.holdsUp, last: true, ownTiming: true},
	// Readers may have one entry between them, so what one does to it may end the other's hold.
	schedule.Readers: {points: func(p *Point) bool { return p.Shared && p.Kind != Code }, faults: effect.isMain, ownTiming: true},
	// The first hold may rest on a bare quorum.
	schedule.Race: {
		points: func(p *Point) bool {
			begins := p.First && p.Trigger.At == schedule.AtAcquire
			return begins || p.Kind == Work
		},
		faults: effect.strikesServer,
	},
}

func anyPoint(*Point) bool { return true }

func (p *Point) inWork() bool {
	return p.Trigger.At == schedule.AtWork || p.Trigger.At == schedule.AtRenew
}

func (t treatment) takes(p *Point) bool { return t.points != nil && t.points(p) }

// wants reports whether a program gets a fault at a point that it takes. A cluster
// differs from one server only in what its members' faults do, and in where a client reconnects.
func (t treatment) wants(chosen effect, cluster bool) bool {
	cuts := chosen.main && chosen.Point == 0 && slices.Contains([]schedule.Kind{schedule.Reset, schedule.Pause}, chosen.Kind)
	reconnects := t.reconnects && cuts
	differs := !cluster || reconnects || chosen.strikesServer()
	return differs && t.faults(chosen)
}
