package engine

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/network"
)

// A lock that renews by itself need not say so: its holder sends requests while it has no
// call out. To hold a lock to a renewal that it never meant would be a false alarm, so
// a request counts only if nothing else accounts for it.

// traffic is what is known of one node's requests to the protocol's servers.
type traffic struct {
	// sent has the first of the requests that its calls made, and latest the last of them.
	sent, latest []byte
	// lastCall is when its last call to the lock ended.
	lastCall time.Duration
	// troubled says that it has met a fault or given up on a call, and may be cleaning up or reconnecting.
	troubled bool
	// effect is that of its last background request that showed one.
	effect driver.Effect
	// compared counts the background requests that have been compared with its calls'.
	compared int
}

const (
	maxSample   = 4 << 10 // bytes of sent, of latest, and of a request
	maxCompared = 50
	// idLength is the fewest bytes that are taken for an owner's value or the id of a lease.
	idLength = 8
)

func (t *traffic) callEnded(at time.Duration, gaveUp bool) {
	t.lastCall, t.troubled = at, t.troubled || gaveUp
}

// addRenewable notes a hold that a lock which renews by itself would have to keep.
func (w *world) addRenewable(acquire int) {
	w.renewable = append(w.renewable, acquire)
	w.record.ops[acquire].Renewed = w.renews
}

// observeRequest looks at a request that is about to leave p. Once one is a renewal,
// every hold of the case is marked as renewed, so a hold that gets none is not excused.
func (p *process) observeRequest(server int, c *network.Conn) {
	w := p.world
	if w.renews || server >= len(w.protocol.Servers) {
		return
	}
	request, last := c.Request()
	request = request[:min(len(request), maxSample)]
	t := &p.traffic
	if slices.ContainsFunc(w.workers, func(wk *worker) bool { return wk.process == p && wk.call != nil && wk.call.name != validCall }) {
		t.sent = append(t.sent, request[:min(len(request), maxSample-len(t.sent))]...)
		t.latest = append(slices.Delete(t.latest, 0, max(len(t.latest)+len(request)-maxSample, 0)), request...)
		return
	}
	// What follows a call at once belongs to that call, and the last request on a connection only says goodbye.
	quiet := w.record.now()-t.lastCall >= min(250*time.Millisecond, p.ttl/10)
	if t.troubled || !quiet || last {
		return
	}
	for _, wk := range w.workers {
		renews := func(h *hold) bool { return h.used && !h.over && p.mayRenew(h, server, request) }
		if wk.process == p && slices.ContainsFunc(wk.holds(), renews) {
			w.renews = true
		}
	}
	for _, i := range w.renewable {
		w.record.ops[i].Renewed = w.renews
	}
}

// mayRenew reports whether a background request is of a kind that keeps h alive. Any request
// above the transport can keep a session alive. A timed lease takes one that writes, and that names the lock or the hold.
func (p *process) mayRenew(h *hold, server int, request []byte) bool {
	w, t := p.world, &p.traffic
	transport, chatters := w.protocol.Servers[server].(driver.ChatterReader)
	if chatters && transport.IsChatter(request) {
		return false
	}
	if w.protocol.Sessions {
		return true
	}
	reader, ok := w.protocol.Servers[server].(driver.EffectReader)
	if ok && reader.Effect(request) != driver.Unclear {
		t.effect = reader.Effect(request)
	}
	if t.effect == driver.Reads || t.compared == maxCompared {
		return false
	}
	t.compared++
	name := regexp.MustCompile(`(^|[^[:alnum:]_])` + regexp.QuoteMeta(h.lock.node.lock) + `($|[^[:alnum:]_])`)
	return name.Match(request) || p.sharesID(request)
}

// sharesID reports whether a request has some bytes that p's latest calls sent too, and no other node's did.
func (p *process) sharesID(request []byte) bool {
	var others [][]byte
	for _, other := range p.world.processes {
		if other != p && len(other.traffic.sent) > 0 {
			others = append(others, other.traffic.sent, other.traffic.latest)
		}
	}
	for at := 0; len(others) > 0 && at+idLength <= len(request); at++ {
		has := func(sample []byte) bool { return bytes.Contains(sample, request[at:at+idLength]) }
		if has(p.traffic.latest) && !slices.ContainsFunc(others, has) {
			return true
		}
	}
	return false
}
