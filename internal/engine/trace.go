package engine

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// startTracer is called before the case has any server or connection.
func (w *world) startTracer() {
	w.tracer = tracer.New(w.opts.Plan, w.loop, func(node string) bool {
		atWork := func(wk *worker) bool { return wk.process.name == node && !wk.done }
		return slices.Contains(schedule.ProbeNames(w.protocol.Permits), node) || slices.ContainsFunc(w.workers, atWork)
	})
	w.net.Observer = w.tracer
	w.loop.Settled = func() bool {
		for _, s := range w.servers {
			if len(s.struck) > 0 {
				w.tracer.Touch(&s.host)
			}
		}
		return w.failure() == nil && w.tracer.Settled()
	}
}

// observe describes s to the tracer and the surveyor. decoding is its driver, or the built-in resource.
func (s *server) observe(decoding any) {
	out := tracer.Server{Host: &s.host, Members: s.layout.Members, Fail: s.Fail}
	out.Decoding, _ = decoding.(driver.Decoding)
	if !s.world.opts.Wall {
		out.Inspector, _ = s.backend.(driver.Inspector)
	}
	s.world.tracer.AddServer(out)
	s.world.survey.AddServer(survey.Server{Host: &s.host, Decoding: out.Decoding})
}

var tracedCalls = map[history.Kind]trace.Call{
	history.Acquire: trace.Acquire, history.Renew: trace.Renew, history.Release: trace.Release,
	history.Read: trace.Read, history.Write: trace.Write,
}

// traced describes a call to the tracer.
func (wk *worker) traced(c *call) tracer.Call {
	w, p := wk.world, wk.process
	out := tracer.Call{Node: p.name, Client: wk.client, Worker: wk.index, Lock: c.op.Lock, Name: tracedCalls[c.op.Kind], Op: c.index}
	if c.ctx == nil {
		out.Name, out.Op = trace.Open, trace.None
	}
	usesStore := w.protocol.Resource == nil && (out.Name == trace.Read || out.Name == trace.Write)
	if usesStore {
		out.Server = ResourceName
	}
	if p.child != nil && !usesStore {
		out.Stack = func() []tracer.Frame { return p.child.Stack(wk.index) }
		out.SharesClient = p.workerCount() > 1
	}
	if w.tracer != nil {
		for range p.perNode.Range {
			out.SharesClient = true
		}
	}
	return out
}
