package svg

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

const (
	barHeight   = 18
	leaseHeight = 5
	// minWait is the least width of a call that is drawn as a wait.
	minWait = 20
)

// clients draws the clients' lanes, and each overlap across them.
func (d *drawing) clients() {
	overlaps := slices.DeleteFunc(slices.Clone(d.Overlaps), func(o timeline.Overlap) bool { return !o.Meets(d.window) })
	top := d.y
	var labels rowPacker
	for _, o := range overlaps {
		from, to := d.extent(o.Span)
		text := shorten(d.OverlapLabel(o), right-left)
		half := measure(text) / 2
		middle := min(max((from+to)/2, left+half), width-margin-half)
		d.text("alarm middle", middle, top+12+labels.place(middle-half, middle+half)*rowStep, text)
	}
	d.y += len(labels.rows) * rowStep
	top = d.y
	for _, client := range d.Clients {
		d.client(client)
	}
	for _, o := range overlaps {
		from, to := d.extent(o.Span)
		d.rect(backdrop, "overlap", from, top, to-from, d.y-top)
	}
}

func (d *drawing) client(client *timeline.Client) {
	d.rule()
	d.faults(client.Faults)
	top := d.y
	d.name(top+14, client.Name)
	notes := append(d.waits(client, top+barHeight/2), d.calls(client, top+barHeight/2)...)
	for _, hold := range client.Holds {
		notes = append(notes, d.hold(hold, top)...)
	}
	d.y += barHeight + 2 + leaseHeight + 2
	d.drawNotes(top+barHeight/2, notes)
	d.y += 8
}

// waits draws the acquires, and joins each that failed to the next. It labels only
// the first that failed, as a client may try for ever.
func (d *drawing) waits(client *timeline.Client, y int) (notes []note) {
	if len(client.Waits) == 0 {
		return nil
	}
	var spans []timeline.Span
	for n, i := range client.Waits {
		op := &d.Ops[i]
		if n > 0 && d.Ops[client.Waits[n-1]].Outcome != history.OK {
			spans[len(spans)-1].To = op.Return
		} else {
			spans = append(spans, d.Span(i))
		}
		returnsInWindow := d.window.From <= op.Return && op.Return <= d.window.To
		if op.Outcome != history.OK && notes == nil && returnsInWindow {
			notes = []note{{op.Return, "note", timeline.Label(op)}}
		}
	}
	for _, s := range spans {
		d.wait(s, y)
	}
	return notes
}

// wait draws a call that took long enough to see, and reports whether it did.
func (d *drawing) wait(s timeline.Span, y int) bool {
	from, to := d.x(s.From), d.x(s.To)
	if to-from < minWait {
		return false
	}
	d.used["wait"] = true
	d.line(backdrop, "wait", from, y, to, y)
	return true
}

// calls labels renewals, stops, slow releases and a failed probe.
func (d *drawing) calls(client *timeline.Client, y int) (notes []note) {
	for _, i := range client.Calls {
		op := &d.Ops[i]
		switch {
		case !d.Span(i).Meets(d.window):
		case op.Kind == history.Renew && op.Outcome == history.OK:
			notes = append(notes, note{op.Return, "note", timeline.Label(op)})
		case op.Kind == history.Stop:
			notes = append(notes, note{op.Call, "note", timeline.Label(op)})
		case op.Kind == history.Probe && op.Outcome == history.No:
			notes = append(notes, note{op.Return, "alarm", timeline.Label(op)})
		case op.Kind == history.Release && op.Outcome != history.Done:
			slow := d.wait(d.Span(i), y)
			if slow {
				notes = append(notes, note{op.Call, "note", "begins to release"}, note{op.Return, "note", timeline.Label(op)})
			}
		}
	}
	return notes
}

// hold draws a hold's belief and its lease, and labels its grant and any ending but a release.
func (d *drawing) hold(hold timeline.Hold, top int) (notes []note) {
	d.bar("belief", hold.Belief, top, barHeight)
	for _, stale := range hold.Stale {
		d.bar("stale", stale, top, barHeight)
	}
	for _, live := range hold.Live {
		d.bar("lease", live, top+barHeight+2, leaseHeight)
	}
	label := func(at timeline.Span, text string) {
		if at.Meets(d.window) {
			notes = append(notes, note{at.From, "note", text})
		}
	}
	label(hold.Belief, timeline.Label(&d.Ops[hold.Acquire]))
	lapsed := hold.Ending == timeline.RanOut || hold.Ending == timeline.Expired
	if lapsed && len(hold.Live) > 0 {
		end := hold.Live[len(hold.Live)-1].To
		// If the belief ends there too, the label of the holder's stop says why.
		if d.x(end) != d.x(hold.Belief.To) {
			label(timeline.Span{From: end, To: end}, hold.Ending.Label())
		}
	}
	return notes
}

func (d *drawing) bar(class string, s timeline.Span, y, height int) {
	if s.Meets(d.window) {
		from, to := d.extent(s)
		d.used[class] = true
		d.rect(shapes, class, from, y, to-from, height)
	}
}

// faults draws each fault as a box, with its words inside if they fit and otherwise beside it.
func (d *drawing) faults(faults []int) {
	const height = 17
	var boxes rowPacker
	for _, i := range faults {
		if !d.Span(i).Meets(d.window) {
			continue
		}
		from, to := d.extent(d.Span(i))
		text := shorten(timeline.Phrase(&d.Ops[i]), right-left)
		length := measure(text) + gap
		class, at, start, end := "label", from+gap, from, max(to, from+length)
		switch {
		case length <= to-from:
		case to+length <= width:
			at, end = to+gap, to+length
		case from-length >= left:
			class, at, start = "end", from-gap, from-length
		default:
			start = min(from, width-length)
			at = start + gap
		}
		y := d.y + boxes.place(start, end)*(height+3)
		d.bar("fault", d.Span(i), y, height)
		d.text(class, at, y+13, text)
	}
	d.y += len(boxes.rows) * (height + 3)
}

// servers draws a lane for the faults that struck a server, if the window has any.
func (d *drawing) servers() {
	if slices.ContainsFunc(d.ServerFaults, func(i int) bool { return d.Span(i).Meets(d.window) }) {
		d.rule()
		d.name(d.y+13, "servers")
		d.faults(d.ServerFaults)
		d.y += 5
	}
}
