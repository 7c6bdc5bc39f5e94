package engine

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

func (j *injector) partition(t *trigger) {
	until := j.world.loop.Now() + t.For
	for _, i := range j.links(t) {
		link := t.process.links[i]
		if t.Mode == schedule.Refuse {
			link.Refuse(until)
		}
		if t.Mode == schedule.Both || t.Mode == schedule.Request {
			link.Silence(network.Requests, until)
		}
		if t.Mode == schedule.Both || t.Mode == schedule.Reply {
			link.Silence(network.Replies, until)
		}
	}
	format := map[schedule.Mode]string{
		schedule.Both:    "%s was cut off from %s",
		schedule.Request: "nothing from %s could reach %s",
		schedule.Reply:   "%s could hear nothing from %s",
		schedule.Refuse:  "%s's connections to %s were refused",
	}[t.Mode]
	op := j.note(t, format, t.Client, j.targets(t))
	if t.Mode != schedule.Refuse {
		j.busy++
		j.source.At(until, func() {
			j.awaitRecovery(t, op)
			j.ended()
		})
	}
}

// awaitRecovery keeps a partition that has ended in force until TCP has got over
// it, and stretches its op to match: what arrives late is the partition's doing.
func (j *injector) awaitRecovery(t *trigger, op int) {
	var links []*network.Link
	for _, i := range j.links(t) {
		links = append(links, t.process.links[i])
	}
	links = slices.DeleteFunc(links, func(l *network.Link) bool { return !l.Recovering() })
	if len(links) == 0 {
		return
	}
	record := &j.world.record
	record.ops[op].Text += fmt.Sprintf(" for %gs, and TCP then backed off", t.For.Seconds())
	j.backOff += network.LongestBackOff(t.For)
	for _, link := range links {
		j.busy++
		link.AfterRecovery(func() {
			record.ops[op].Return = max(record.ops[op].Return, record.now())
			j.ended()
		})
	}
}
