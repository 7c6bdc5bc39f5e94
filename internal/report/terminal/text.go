// Package terminal puts findings into plain text, for a terminal or a test's log.
package terminal

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

const width = 96

// Safe replaces the characters with which a name or an error could drive a terminal.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Clip makes a user's text Safe, and cuts it after most characters.
func Clip(text string, most int) string {
	short := fmt.Sprintf("%.*s", most, text)
	if len(short) < len(text) {
		short += "…"
	}
	return Safe(short)
}

// Wrap breaks a paragraph into lines that each begin with indent.
func Wrap(text, indent string) string {
	var out strings.Builder
	length := 0
	for _, word := range strings.Fields(Safe(text)) {
		if length > 0 && length+1+len(word) > width {
			out.WriteString("\n")
			length = 0
		}
		gap := " "
		if length == 0 {
			gap = indent
		}
		out.WriteString(gap + word)
		length += len(gap) + len(word)
	}
	return out.String() + "\n"
}

// Indent puts indent before each line of text that is not empty.
func Indent(text, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(Safe(text)) {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}

// Meaning says in a few words what it is for a property to break.
func Meaning(p checker.Property) string {
	return map[checker.Property]string{
		checker.Exclusion: "two clients believed at once that they held the lock",
		checker.Lease:     "the lock did not keep its word while a lease was live",
		checker.Token:     "fencing tokens did not rise in grant order",
		checker.Data:      "the resource lost an update",
		checker.Progress:  "the lock stayed stuck after everything had healed",
		checker.Deadline:  "a call outlived its context",
	}[p]
}

// Standing says whether a finding is a bug, a known bug or a pitfall.
func Standing(f *search.Finding) string {
	switch {
	case f.Accepted:
		return "accepted"
	case f.Promised:
		return "broken promise"
	default:
		return "pitfall"
	}
}

// Headline is a finding in one line.
func Headline(f *search.Finding) string {
	return fmt.Sprintf("%s %s: %s", Standing(f), f.ID(), Meaning(f.Property))
}

// Unexplained is the line for a broken promise that has no finding.
func Unexplained(s search.Sighting) string {
	return fmt.Sprintf("broken promise %v, which could not be run again to explain it: %s", s, Meaning(s.Property))
}

// Finding is the story, the timeline and the schedule of a finding, indented.
func Finding(f *search.Finding) string {
	parts := []string{Wrap(f.Summary, "  "), Indent(Timeline(f.History, f.Finding), "  ")}
	bare := schedule.File{Protocol: f.Seed.Protocol, Schedule: f.Seed.Schedule, Wall: f.Seed.Wall}
	parts = append(parts, Indent(string(schedule.Encode(bare)), "    "))
	if len(f.Log) > 0 {
		const most = 40
		parts = append(parts, "  The nodes' last log lines:\n"+Indent(strings.Join(f.Log[max(0, len(f.Log)-most):], "\n")+"\n", "    "))
	}
	if caveat := f.Replays.Caveat(); caveat != "" {
		parts = append(parts, Wrap(caveat, "  "))
	}
	return strings.Join(parts, "\n")
}
