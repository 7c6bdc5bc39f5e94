package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// This file has the words for a trace's entries, changes and roles. Text from a trace comes out clipped.

const maxFrames = 6

// capital begins a sentence with a capital letter.
func capital(sentence string) string {
	first, size := utf8.DecodeRuneInString(sentence)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + sentence[size:]
}

// frames returns the innermost of a source's frames.
func frames(source []string) (clipped []string) {
	for _, frame := range source[:min(len(source), maxFrames)] {
		clipped = append(clipped, text.Clip(frame, timeline.MaxText))
	}
	return clipped
}

// sender says who sent a request: "A, in its release". It is empty if nobody is named.
func sender(client string, call trace.Call) string {
	switch {
	case client == "" || call == "":
		return timeline.Name(client)
	case call == trace.Background:
		return timeline.Name(client) + ", in the background"
	}
	return timeline.Name(client) + ", in its " + timeline.Name(string(call))
}

// request names a request in a few words: "A's DEL".
func request(m *trace.Message) string {
	noun := cmp.Or(timeline.Name(m.Verb), "request")
	if m.Reply {
		noun = "answer"
	}
	return timeline.Name(cmp.Or(m.Client, m.Node)) + "'s " + noun
}

func entryName(e *trace.Entry) string { return text.Clip(e.String(), timeline.MaxText) }

// valueSuffix is " = a1f3" if an entry has that value, and empty if it has none.
func valueSuffix(e *trace.Entry) string {
	if e.Value == "" {
		return ""
	}
	return " = " + text.Clip(e.Value, timeline.MaxText)
}

// connection names the connection that an entry belongs to, or else its node, or is empty.
func connection(e *trace.Entry) string {
	if e.Conn == 0 {
		return timeline.Name(e.Node)
	}
	return fmt.Sprintf("%s's connection %d", timeline.Name(e.Node), e.Conn)
}

// entryFacts says, a sentence to a line, what an entry ends with.
func entryFacts(e *trace.Entry) string {
	var facts []string
	switch {
	case e.Transaction:
		facts = append(facts, "It ends with the open transaction of "+cmp.Or(connection(e), "its session")+".")
	case e.Conn != 0:
		facts = append(facts, "It ends with "+connection(e)+".")
	case e.Session != "" && e.Node != "":
		facts = append(facts, "It ends with its session: "+timeline.Name(e.Session)+", which "+connection(e)+" opened.")
	case e.Session != "":
		facts = append(facts, "It ends with its session: "+timeline.Name(e.Session)+".")
	case e.Expires == 0:
		facts = append(facts, "It has no expiry.")
	}
	if e.Expires != 0 {
		facts = append(facts, "It is due to expire at "+timeline.Seconds(e.Expires, 3)+".")
	}
	return strings.Join(facts, "\n")
}

// stepWord says in a word or two what a change did to its entry.
func stepWord(c *trace.Change) string {
	switch {
	case c.Entry.Waiting && c.Step == trace.Removed:
		return "no longer awaited"
	case c.Entry.Waiting:
		return "awaited"
	case c.Entry.Conn != 0 && c.Step == trace.Removed:
		return "freed"
	case c.Entry.Conn != 0:
		return "taken"
	}
	return timeline.Name(string(c.Step))
}

// changePhrase says what a change did: "created: key lock = a1f3, expires at 30.000s".
func changePhrase(c *trace.Change) string {
	e := &c.Entry
	phrase := stepWord(c) + ": " + entryName(e) + valueSuffix(e)
	if e.Conn != 0 {
		phrase += ", on " + connection(e)
	}
	if e.Expires != 0 && c.Step != trace.Removed {
		phrase += ", expires at " + timeline.Seconds(e.Expires, 3)
	}
	return phrase
}

// reason says what made a change, in words that can follow its stepWord. by is the message that made it, or nil.
func reason(c *trace.Change, by *trace.Message) string {
	switch c.Why {
	case trace.ByRequest:
		if by == nil {
			return "by a request"
		}
		return "by " + request(by)
	case trace.ByExpiry:
		return "on expiry"
	case trace.BySessionEnd:
		return "as its session ended"
	case trace.ByRestart:
		return "in the restart"
	case trace.ByFailover:
		return "in the failover"
	case trace.ByEviction:
		return "as it was evicted"
	case trace.ByJump:
		return "as the server's clock jumped"
	case trace.ByReplication:
		return "by replication"
	case trace.BySetup:
		return "before the case began"
	}
	return "by the server"
}

// changeSentence tells when and why a change was made, and quotes the request that made it.
func changeSentence(c *trace.Change, by *trace.Message) string {
	sentence := capital(stepWord(c)) + " at " + timeline.Seconds(c.At, 3) + " "
	if c.Why != trace.ByRequest || by == nil {
		return sentence + reason(c, by) + "."
	}
	return sentence + "by " + sender(cmp.Or(by.Client, by.Node), by.Call) + ": " + lineText(by)
}

// roleLabel says what a member became with its nth role: "down", "promoted to primary".
func roleLabel(roles []trace.Role, n int) string {
	name := timeline.Name(roles[n].Name)
	leads := func(n int) bool { return n >= 0 && slices.Contains([]string{"primary", "leader"}, roles[n].Name) }
	follows := func(n int) bool { return n >= 0 && slices.Contains([]string{"replica", "follower"}, roles[n].Name) }
	switch {
	case name == "":
		return "up again"
	case leads(n) && follows(n-1):
		return "promoted to " + name
	case follows(n) && leads(n-1):
		return "demoted to " + name
	}
	return name
}

// sentences splits facts that are written a sentence to a line.
func sentences(facts string) []string { return strings.Split(facts, "\n") }

// prose is sentences in which backticks enclose what is quoted from the wire.
type prose string

// A part is a stretch of prose.
type part struct {
	Text string
	Code bool
}

// Parts splits p at its backticks. If a quotation may have backticks of its own, as MySQL's names do, it leaves p whole.
func (p prose) Parts() (parts []part) {
	for n, piece := range strings.Split(string(p), "`") {
		parts = append(parts, part{piece, n%2 == 1})
	}
	doubtful := func(q part) bool { return q.Code && q.Text != strings.TrimSpace(q.Text) }
	if len(parts)%2 == 0 || slices.ContainsFunc(parts, doubtful) {
		return []part{{Text: string(p)}}
	}
	return parts
}
