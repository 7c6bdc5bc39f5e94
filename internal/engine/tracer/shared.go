package tracer

import (
	"net/url"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/trace"
)

// Some clients write every request from one goroutine of their own, so its stack does not say whose a request is.

// isContested reports whether a packet may serve any of several calls, which then takes a look at their stacks.
func (t *Tracer) isContested(p *packet) bool {
	writer, known := p.Writer.(goroutine)
	if !known || len(writer.source) > 0 {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	out := 0
	for _, c := range t.calls {
		if c.Node == p.Conn.Node() && c.SharesClient && c.Server == "" && c.to == history.Never {
			out++
		}
	}
	return out > 1
}

// likeliestCall returns the pending call that a client's own goroutine wrote a request for, or nil. That is the call of
// the worker who opened the client. Where workers share one, it is the call that is waiting in the client, and then the one that
// the request and its timing point to. unsure says that this leaves the calls of several workers.
func (t *Tracer) likeliestCall(m *trace.Message, p *packet, starter *Call, out []*Call, known owners) (likeliest *Call, unsure bool) {
	calls := slices.DeleteFunc(slices.Clone(out), func(c *Call) bool {
		elsewhere := c.Server != "" && c.Server != m.Server
		unrelated := m.Kind == trace.Heartbeat && c.Name != trace.Renew
		anothers := starter != nil && starter.Client != c.Client && !c.SharesClient
		return c.Node != m.Node || !c.wasOut(p) || elsewhere || unrelated || anothers
	})
	calls = narrow(calls, func(c *Call) bool {
		return slices.ContainsFunc(p.goroutines, func(g goroutine) bool { return t.labelled(g) == c && g.inClient })
	})
	calls = narrow(calls, func(c *Call) bool { return c.Client == known.ofCopy(m) })
	woken := func(c *Call) bool { return c.wokeFor(m, p) }
	calls = narrow(calls, woken)
	owner := known.of(m)
	if owner != "" && !slices.ContainsFunc(calls, woken) {
		calls = slices.DeleteFunc(calls, func(c *Call) bool { return c.SharesClient && c.Client != owner })
	}
	calls = narrow(calls, func(c *Call) bool { return c.Client == owner })
	calls = narrow(calls, func(c *Call) bool { return c.answeredAt <= m.Sent })
	longest := 0
	for _, c := range calls {
		longest = max(longest, c.namedBy(m))
	}
	calls = narrow(calls, func(c *Call) bool { return c.namedBy(m) == longest })
	if len(calls) == 0 {
		return nil, false
	}
	unsure = slices.ContainsFunc(calls, func(c *Call) bool { return c.Client != calls[0].Client })
	for _, c := range calls {
		c.inDoubt = c.inDoubt || unsure
	}
	if woken(calls[0]) && !calls[0].inDoubt {
		known.note(m, calls[0].Client)
	}
	return calls[0], unsure
}

// wokeFor reports whether c began, or had an answer, in the instant of a request. A child's first requests are known by Hand.
func (c *Call) wokeFor(m *trace.Message, p *packet) bool {
	began := c.Stack == nil && c.from == p.Written
	return began || c.answeredAt == m.Sent
}

// narrow returns those of calls that fit, or all of them if none does.
func narrow(calls []*Call, fits func(*Call) bool) []*Call {
	if !slices.ContainsFunc(calls, fits) {
		return calls
	}
	return slices.DeleteFunc(calls, func(c *Call) bool { return !fits(c) })
}

// namedBy returns the length of c's lock's name if a request has that name, and otherwise zero.
func (c *Call) namedBy(m *trace.Message) int {
	if strings.Contains(m.Text, c.Lock) || strings.Contains(m.Text, url.PathEscape(c.Lock)) {
		return len(c.Lock)
	}
	return 0
}

// note records that c has sent a request.
func (c *Call) note(m *trace.Message, messages []trace.Message) {
	if m.Pair != trace.None {
		c.answeredAt = max(c.answeredAt, messages[m.Pair].Arrived)
	}
}
