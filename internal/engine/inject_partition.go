package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

func (inj *injector) partition(t *trigger) {
	until := inj.world.loop.Now() + t.For
	links, far := inj.partedLinks(t)
	if len(links) == 0 {
		return
	}
	for _, link := range links {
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
	op := inj.markFired(t, format, t.Client, far)
	if t.Mode != schedule.Refuse {
		inj.active++
		inj.source.At(until, func() {
			inj.awaitRecovery(t, op, links)
			inj.faultEnded()
		})
	}
}

// partedLinks returns the links that a partition strikes, and names what is at their far ends.
func (inj *injector) partedLinks(t *trigger) (links []link, far string) {
	servers := inj.linkedServers(t)
	if t.Members == nil || t.Link == schedule.ResourceLink {
		return t.process.linksTo(servers...), inj.serverNames(servers)
	}
	var names []string
	for _, i := range servers {
		at := inj.selectMembers(t, inj.world.servers[i])
		links, names = append(links, t.process.linksToMembers(i, at.members)...), append(names, at.name)
	}
	return links, strings.Join(names, " and ")
}

// awaitRecovery keeps a partition that has ended in force until TCP has recovered,
// and stretches its op to match, since the partition is to blame for what arrives late.
func (inj *injector) awaitRecovery(t *trigger, op int, links []link) {
	links = slices.DeleteFunc(links, func(l link) bool { return !l.Recovering() })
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
