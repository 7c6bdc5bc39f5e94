package svg

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

// resource draws the reads and the writes, and an arrow from each write that
// lost an update back to that update.
func (d *drawing) resource() {
	d.rule()
	losses := slices.DeleteFunc(slices.Clone(d.Losses), func(l timeline.Loss) bool { return !d.Span(l.Over).Meets(d.window) })
	if len(losses) > 0 {
		d.y += 28
	}
	y := d.y + 8
	d.name(y+5, "resource")
	d.line(backdrop, "leader", left, y, right, y)
	var notes []note
	for _, kind := range []history.Kind{history.Read, history.Write} { // so that no read hides a write
		for _, client := range d.Clients {
			for _, i := range client.Accesses {
				if d.Ops[i].Kind == kind && d.Span(i).Meets(d.window) {
					notes = append(notes, d.access(i, y))
				}
			}
		}
	}
	for _, loss := range losses {
		lost, over := d.x(d.Ops[loss.Lost].Call), d.x(d.Ops[loss.Over].Call)
		d.path(shapes, "loss", over, y-7, fmt.Sprintf("v-13H%dv11m-4 -6l4 6l4 -6", lost))
		d.text("alarm middle", min((lost+over)/2, right-20), y-25, timeline.KeyLoss)
	}
	d.y = y + 8
	d.drawNotes(y, notes)
	d.y += 10
}

// access marks one read or write, and returns its label.
func (d *drawing) access(i, y int) note {
	op := &d.Ops[i]
	x := d.x(op.Call)
	// The lane is the resource's, so the label names the client.
	n := note{op.Call, "note", timeline.Name(op.Client) + " " + timeline.Label(op)}
	if op.Outcome != history.OK {
		n.text = timeline.Name(op.Client) + "'s " + timeline.Label(op)
	}
	switch {
	case op.Outcome == history.No:
		d.path(shapes, "rejected", x-6, y-6, "l12 12m0 -12l-12 12")
	case op.Kind == history.Read:
		d.path(shapes, "read", x-4, y, "a4 4 0 0 0 8 0a4 4 0 0 0 -8 0")
	default:
		d.path(shapes, "write", x-6, y, "l6 -6l6 6l-6 6z")
	}
	if slices.ContainsFunc(d.Losses, func(l timeline.Loss) bool { return l.Lost == i || l.Over == i }) {
		n.class = "alarm"
	}
	return n
}
