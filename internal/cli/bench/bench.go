// Package bench measures a lock's speed and fairness on the wall clock, from
// histories that are checked like any other.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/trace"
)

// TTL is the lease in every measurement.
const TTL = 4 * time.Second

// A Point is one lock at one number of contenders. Its times are milliseconds.
type Point struct {
	Contenders int `json:"contenders"`
	Grants     int `json:"grants"`
	// Median and P99 are of the time in Acquire. A call that was still waiting at
	// the end counts with the time that it had waited, or a starved client would look fast.
	Median    float64 `json:"median_ms"`
	P99       float64 `json:"p99_ms"`
	HandOvers float64 `json:"handovers_per_second"`
	// Fairness is Jain's index of the grants to each contender: 1 when they are
	// equal, and 1/Contenders when one takes them all.
	Fairness float64 `json:"fairness"`
	// Messages counts requests to the lock's servers and replies from them.
	Messages float64 `json:"messages_per_handover"`
}

// A Result is one lock's measurements.
type Result struct {
	Protocol   string  `json:"protocol"`
	Server     string  `json:"server"`
	Durability string  `json:"durability"`
	Points     []Point `json:"points"`
	// Recovery is the seconds from a holder's crash to the next grant, or nil if none came.
	Recovery *float64 `json:"recovery_seconds"`
	// Broken has the ids of the promises that the histories broke.
	Broken    []string `json:"broken"`
	Undecided string   `json:"undecided,omitempty"`
}

// Run measures p for window at each number of contenders, and then its recovery.
// step is called after each measurement. The first measurement that fails ends the run.
func Run(ctx context.Context, r search.Runner, p search.Protocol, contenders []int, window time.Duration, step func()) Result {
	m := &measurer{runner: r, protocol: p, step: step}
	m.result = Result{Protocol: p.Name, Durability: p.Servers[0].Traits().Durability, Points: []Point{}, Broken: []string{}}
	if err := m.measureAll(ctx, contenders, window); err != nil {
		m.result.Undecided = err.Error()
	}
	return m.result
}

// A measurer fills in the Result of one protocol.
type measurer struct {
	runner   search.Runner
	protocol search.Protocol
	step     func()
	result   Result
}

func (m *measurer) measureAll(ctx context.Context, contenders []int, window time.Duration) (err error) {
	m.result.Server, err = search.Servers(m.protocol, true)
	if err != nil {
		return err
	}
	for _, n := range contenders {
		if err := m.measurePoint(ctx, n, window); err != nil {
			return fmt.Errorf("with %d contenders: %w", n, err)
		}
	}
	return m.measureRecovery(ctx)
}

func (m *measurer) measurePoint(ctx context.Context, contenders int, window time.Duration) error {
	s := schedule.Schedule{
		Clients: contenders, Workers: 1, Rounds: min(10_000, 50_000/contenders), Together: true,
		TTL: TTL, Work: time.Millisecond, Think: time.Millisecond, Patience: time.Hour,
	}
	from := schedule.SimultaneousStart(s)
	c, err := m.runCase(ctx, s, from+window)
	if err != nil {
		return err
	}
	point := Measure(c.Outcome, contenders, from, min(from+window, c.Active))
	if point.Grants == 0 {
		return errors.New(cmp.Or(c.Empty, "nothing was granted in the time allowed"))
	}
	m.result.Points = append(m.result.Points, point)
	return nil
}

func (m *measurer) measureRecovery(ctx context.Context) error {
	crash := schedule.Fault{Kind: schedule.Crash, Client: "A", At: schedule.AtWork, After: 100 * time.Millisecond}
	c, err := m.runCase(ctx, schedule.Schedule{TTL: TTL, Faults: []schedule.Fault{crash}}, 0)
	m.result.Recovery = Recovery(c.History)
	return err
}

// runCase runs s on the wall clock until stop, or to its end if stop is zero, and
// records each promise that the case broke.
func (m *measurer) runCase(ctx context.Context, s schedule.Schedule, stop time.Duration) (search.Case, error) {
	defer m.step()
	c, err := m.runner.Run(ctx, m.protocol, search.Job{Schedule: s, Options: engine.Options{Wall: true, Trace: true, Stop: stop}})
	for _, f := range c.Check.Findings {
		if m.protocol.Broke(f, c.Fired) {
			m.result.Broken = append(m.result.Broken, search.Symptom(f.Property, c.Fired))
		}
	}
	if err == nil && c.Limited() {
		err = errors.New("the checker reached its limit")
	}
	return c, err
}

// Measure reads a Point from the part of a traced case between from and to.
func Measure(c engine.Outcome, contenders int, from, to time.Duration) Point {
	point := Point{Contenders: contenders}
	var waits []time.Duration
	grants := map[string]float64{}
	for _, op := range c.History.Ops {
		if op.Kind != history.Acquire || op.Call >= to || op.Client == schedule.ProbeName {
			continue
		}
		if op.Outcome == history.OK && op.Return <= to {
			grants[op.Client]++
			point.Grants++
		}
		waits = append(waits, min(op.Return, to)-op.Call)
	}
	if point.Grants == 0 {
		return point
	}
	var squares float64
	for _, n := range grants {
		squares += n * n
	}
	packets := map[int]bool{}
	for _, m := range c.Trace.Messages {
		if m.Server != engine.ResourceName && m.Kind != trace.Close && m.Sent >= from && m.Sent < to {
			packets[m.Packet] = true
		}
	}
	slices.Sort(waits)
	total := float64(point.Grants)
	point.Median, point.P99 = percentile(waits, 0.5), percentile(waits, 0.99)
	point.HandOvers, point.Messages = round(total/(to-from).Seconds()), round(float64(len(packets))/total)
	point.Fairness = round(total * total / (float64(contenders) * squares))
	return point
}

// percentile is by nearest rank, in milliseconds.
func percentile(sorted []time.Duration, share float64) float64 {
	return round(sorted[int(math.Ceil(share*float64(len(sorted))))-1].Seconds() * 1000)
}

func round(v float64) float64 { return math.Round(v*1000) / 1000 }

// Recovery is the seconds from the first crash to the next grant, or nil.
func Recovery(h history.History) *float64 {
	crash := slices.IndexFunc(h.Ops, func(op history.Op) bool { return op.Fault == history.FaultCrash })
	if crash < 0 {
		return nil
	}
	next := history.Never
	for _, op := range h.Ops {
		if op.Kind == history.Acquire && op.Outcome == history.OK && op.Return > h.Ops[crash].Call {
			next = min(next, op.Return)
		}
	}
	if next == history.Never {
		return nil
	}
	return new(round((next - h.Ops[crash].Call).Seconds()))
}
