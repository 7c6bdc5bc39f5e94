package engine

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

func (inj *injector) partition(t *trigger) {
	until := inj.world.loop.Now() + t.For
	for _, i := range inj.linkedServers(t) {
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
	op := inj.markFired(t, format, t.Client, inj.linkedServerNames(t))
	if t.Mode != schedule.Refuse {
		inj.active++
		inj.source.At(until, func() {
			inj.awaitRecovery(t, op)
			inj.faultEnded()
		})
	}
}

// awaitRecovery keeps a partition that has ended in force until TCP has recovered,
// and stretches its op to match, since the partition is to blame for what arrives late.
func (inj *injector) awaitRecovery(t *trigger, op int) {
	var links []*network.Link
	for _, i := range inj.linkedServers(t) {
		links = append(links, t.process.links[i])
	}
	links = slices.DeleteFunc(links, func(l *network.Link) bool { return !l.Recovering() })
	if len(links) == 0 {
		return
	}
	record := &inj.world.record
	record.ops[op].Text += fmt.Sprintf(" for %gs, and TCP then backed off", t.For.Seconds())
	inj.backOff += network.LongestBackOff(t.For)
	for _, link := range links {
		inj.active++
		link.AfterRecovery(func() {
			record.ops[op].Return = max(record.ops[op].Return, record.now())
			inj.faultEnded()
		})
	}
}
