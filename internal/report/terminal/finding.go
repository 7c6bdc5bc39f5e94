// Package terminal puts findings into plain text, for a terminal or a test's log.
package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// Meaning says in a few words what it is for a property to break.
func Meaning(p checker.Property) string {
	return map[checker.Property]string{
		checker.Exclusion: "two clients believed at once that they held the lock",
		checker.Lease:     "the lock did not keep its word while a lease was live",
		checker.Token:     "fencing tokens did not rise in grant order",
		checker.Data:      "the resource lost an update",
		checker.Notice:    "a holder was not told in time that it had lost the lock",
		checker.Retention: "a healthy holder lost a lock that renews itself",
		checker.Handover:  "a free lock was not handed over",
		checker.Progress:  "the lock stayed stuck after everything had healed",
		checker.Deadline:  "a call outlived its context",
	}[p]
}

// MeaningOf is Meaning for one finding, whose history is given.
func MeaningOf(f checker.Finding, h history.History) string {
	isSemaphore := slices.ContainsFunc(f.Witness, func(i int) bool { return h.Ops[i].Permits > 1 })
	switch {
	case f.Cycle != nil:
		return "clients waited for one another's locks in a cycle"
	case isSemaphore && f.Property == checker.Exclusion:
		return "more clients believed that they held a permit than there are permits"
	case isSemaphore && f.Property == checker.Handover:
		return "a free permit was not handed over"
	case isSemaphore && f.Property == checker.Progress:
		return "a permit stayed stuck after everything had healed"
	}
	return Meaning(f.Property)
}

// Standing says whether a finding is a bug, a known bug, damage from a bug or a pitfall.
func Standing(f *search.Finding) string {
	if f.Standing() == search.Broken {
		return "broken promise"
	}
	return string(f.Standing())
}

// Headline is a finding in one line.
func Headline(f *search.Finding) string {
	return fmt.Sprintf("%s %s: %s", Standing(f), f.Symptom(), MeaningOf(f.Finding, f.History))
}

// Origin names the broken promises that damage follows from. It is empty for any other finding.
func Origin(f *search.Finding) string {
	if len(f.FollowsFrom) == 0 {
		return ""
	}
	return fmt.Sprintf("This follows from a bug: the same case broke the promise of %s.", text.Join(f.FollowsFrom, ", "))
}

// story is what the clients saw, and what else the same bug breaks.
func story(f *search.Finding) string {
	sentences := []string{f.Summary, Origin(f)}
	if len(f.Also) > 0 && f.Promised {
		sentences = append(sentences, fmt.Sprintf("The same bug also breaks %s.", text.Join(f.Also, ", ")))
	}
	if !f.HasCause() {
		sentences = append(sentences, f.Advice)
	}
	return strings.Join(sentences, " ")
}

// Brief is the story of a finding and the calls that hung, indented. A finding that fails has its cause in full.
func Brief(f *search.Finding) string {
	story := text.Wrap(story(f)+" "+f.Replays.Caveat(), "  ")
	switch {
	case !f.HasCause() || f.Standing() == search.Damage:
	case f.Fails():
		story += "\n" + Cause(f)
	case f.Accepted:
		story += text.Wrap(CauseLine(f.Cause)+" "+f.Advice+" "+acceptance(f), "  ")
	default:
		story += text.Wrap(CauseLine(f.Cause)+" "+f.Advice, "  ")
	}
	if len(f.Hung) == 0 {
		return story
	}
	return story + "\n" + text.Indent(f.Hung.String(), "  ")
}

// acceptance says by which id a finding was accepted, and offers its cause's in place of a symptom.
func acceptance(f *search.Finding) string {
	if f.AcceptedBySymptom {
		return fmt.Sprintf("It is accepted by its faults, which would hide any other bug that needs the same. Accept %s instead.", f.ID())
	}
	return fmt.Sprintf("Its id is %s.", f.ID())
}

// Unexplained is the line for a broken promise that has no finding.
func Unexplained(s search.Violation) string {
	return fmt.Sprintf("broken promise %v, which could not be run again to explain it: %s", s, Meaning(s.Property))
}

const maxLogLines = 40

// Finding is the story, the timeline, the cause, the calls that hung and the schedule of a finding, indented.
func Finding(f *search.Finding) string {
	bare := seedfile.File{Protocol: f.Seed.Protocol, Schedule: f.Seed.Schedule, Wall: f.Seed.Wall}
	parts := []string{text.Wrap(story(f), "  "), text.Indent(Timeline(f.History, f.Finding), "  ")}
	if f.HasCause() {
		parts = append(parts, Cause(f))
	}
	if f.AcceptedBySymptom && f.HasCause() {
		parts = append(parts, text.Wrap(acceptance(f), "  "))
	}
	if len(f.Hung) > 0 {
		parts = append(parts, text.Indent(f.Hung.String(), "  "))
	}
	parts = append(parts, text.Indent(string(seedfile.Encode(bare)), "    "))
	if len(f.Log) > 0 {
		last := f.Log[max(0, len(f.Log)-maxLogLines):]
		parts = append(parts, "  The nodes' last log lines:\n"+text.Indent(strings.Join(last, "\n")+"\n", "    "))
	}
	caveat := f.Replays.Caveat()
	if caveat != "" {
		parts = append(parts, text.Wrap(caveat, "  "))
	}
	return strings.Join(parts, "\n")
}
