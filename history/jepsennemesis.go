package history

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// A nemesis turns the events of Jepsen's nemesis into faults. Each of its
// operations is two events, and the first of them counts.
type nemesis struct {
	table *table
	// open has the faults that have begun and not ended.
	open []nemesisFault
	// killed holds the subjects whose :start is a restart after a :kill, not a fault.
	killed map[string]bool
}

// A nemesisFault was begun by an :f such as :kill-master, a verb and a subject.
type nemesisFault struct {
	verb, subject string
	row           int
}

// The verbs of a nemesis. They are Jepsen's words, and not locksim's kinds of fault.
const (
	verbStart   = "start"
	verbStop    = "stop"
	verbHeal    = "heal"
	verbKill    = "kill"
	verbRestart = "restart"
	verbPause   = "pause"
	verbResume  = "resume"
	verbBump    = "bump"
	verbReset   = "reset"
)

var (
	// nemesisClauses has each verb that begins a fault, and its clause in a story.
	nemesisClauses = map[string]string{
		verbStart: "Jepsen's nemesis was at work",
		verbKill:  "Jepsen's nemesis had killed servers",
		verbPause: "Jepsen's nemesis had paused servers",
		verbBump:  "Jepsen's nemesis had set servers' clocks wrong",
	}
	// nemesisEnds has each verb that ends a fault, and the verb that began it.
	nemesisEnds = map[string]string{
		verbStop:    verbStart,
		verbHeal:    verbStart,
		verbRestart: verbKill,
		verbResume:  verbPause,
		verbReset:   verbBump,
	}
)

// maxOpenFaults is far more than a nemesis has kinds of fault.
const maxOpenFaults = 100

// add begins or ends a fault at now, if e is an event that does so.
func (n *nemesis) add(e event, now time.Duration) error {
	verb, subject := splitVerb(e.f)
	// A test ends by starting all the servers, whether or not it killed any.
	startsAll := verb == verbStart && subject == "" && e.value == ":all"
	if verb == verbKill || startsAll {
		n.killed[subject] = true
	}
	if verb == verbStart && n.killed[subject] {
		verb = verbRestart
	}
	began, ends := nemesisEnds[verb]
	if ends {
		n.end(began, subject, now)
		return nil
	}
	begun := slices.ContainsFunc(n.open, func(f nemesisFault) bool { return f.verb == verb && f.subject == subject })
	if verb == "" || begun || len(n.open) == maxOpenFaults {
		return nil
	}
	n.open = append(n.open, nemesisFault{verb, subject, n.table.count})
	return n.table.add(e.line, &Op{Kind: Fault, Fault: faultNemesis, Call: now, Return: Never, Text: nemesisClauses[verb]})
}

// end ends the faults that verb began on subject: :stop-partition ends
// :start-partition-ring, and a bare :stop every :start.
func (n *nemesis) end(verb, subject string, now time.Duration) {
	n.open = slices.DeleteFunc(n.open, func(f nemesisFault) bool {
		sameSubject := strings.HasPrefix(f.subject, subject) || f.subject == ""
		over := f.verb == verb && sameSubject
		if over {
			n.table.row(f.row).ret = now
		}
		return over
	})
}

// splitVerb finds the first word of f that begins or ends a fault, and returns
// the other words as its subject. The verb is empty if there is no such word.
func splitVerb(f string) (verb, subject string) {
	words := strings.FieldsFunc(f, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if nemesisClauses[word] != "" || nemesisEnds[word] != "" {
			return word, strings.Join(slices.Delete(words, i, i+1), "-")
		}
	}
	return "", ""
}
