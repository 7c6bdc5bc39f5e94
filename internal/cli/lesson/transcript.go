package lesson

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// maxChanges bounds the changes that a transcript tells of, apart from those of a cause.
const maxChanges = 10

// Transcript lists the commands that changed what the servers held, each with the state that it left, and
// the renewals and releases that changed nothing. It is empty on the wall clock, where no state is read.
func (r Run) Transcript() []string {
	if len(r.Trace.Lanes) == 0 {
		return nil
	}
	changes := r.mainChanges()
	omitted := max(len(changes)-maxChanges, 0)
	until := history.Never
	if omitted > 0 {
		changes, until = changes[:maxChanges], r.Trace.Changes[changes[maxChanges]].At
	}
	messages := slices.DeleteFunc(r.idleCommands(), func(i int) bool { return r.Trace.Messages[i].Arrived > until })
	blamed := trace.None
	if r.Finding != nil && r.Finding.HasCause() {
		c := r.Finding.Cause
		messages, changes, blamed = append(messages, c.Messages...), append(changes, c.Changes...), c.Index
	}
	for _, i := range changes {
		if r.Trace.Changes[i].By != trace.None {
			messages = append(messages, r.Trace.Changes[i].By)
		}
	}
	lines := terminal.Events(r.Trace, distinct(messages), distinct(changes), blamed)
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("%9s  (other changes after %.1fs are left out)", "", until.Seconds()))
	}
	return lines
}

func distinct(indices []int) []int { return slices.Compact(slices.Sorted(slices.Values(indices))) }

// mainChanges leaves out the probe's, those of a cluster's members, and all but an entry's first renewal.
func (r Run) mainChanges() (changes []int) {
	aboutProbe := r.isAboutProbe()
	told := map[*trace.Change]bool{}
	for _, life := range r.Trace.Lives() {
		byProbe := life[0].By != trace.None && r.Trace.Messages[life[0].By].Node == schedule.ProbeName
		beside := byProbe && !aboutProbe
		if r.Trace.Lanes[life[0].Lane].Member != "" || beside {
			continue
		}
		renewals := 0
		for n, c := range life {
			if c.Step == trace.Updated && c.Entry.Value == life[n-1].Entry.Value {
				renewals++
				told[c] = renewals == 1
			} else {
				told[c] = c.By == trace.None || r.Trace.Messages[c.By].Node != schedule.ProbeName || aboutProbe
			}
		}
	}
	for i := range r.Trace.Changes {
		if told[&r.Trace.Changes[i]] {
			changes = append(changes, i)
		}
	}
	return changes
}

// idleCommands returns the commands of renewals and releases that reached a server and changed nothing.
func (r Run) idleCommands() (idle []int) {
	for i, m := range r.Trace.Messages {
		changed := slices.ContainsFunc(r.Trace.Changes, func(c trace.Change) bool { return c.By == i })
		aboutHold := m.Call == trace.Renew || m.Call == trace.Release
		if m.Kind == trace.Command && aboutHold && !m.Lost() && !changed && m.Node != schedule.ProbeName {
			idle = append(idle, i)
		}
	}
	return idle
}
