package redis

import (
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// replyText writes a reply as redis-cli does, but on one line.
func replyText(v value) string {
	var out strings.Builder
	if v.kind == ':' {
		out.WriteString("(integer) ")
	}
	writeValue(&out, v)
	return out.String()
}

// writeValue leaves out the items that a trace would not keep.
func writeValue(out *strings.Builder, v value) {
	switch v.kind {
	case '_':
		out.WriteString("(nil)")
	case '-', '!':
		out.WriteString("(error) " + text.Clip(v.text, trace.MaxText))
	case '#':
		out.WriteString(map[bool]string{true: "(true)", false: "(false)"}[v.text == "t"])
	case '+':
		out.WriteString(text.Clip(v.text, trace.MaxText))
	case '=':
		out.WriteString(trace.Word(v.text[min(len(v.text), len("txt:")):]))
	case '*', '~', '>':
		writeItems(out, v.items, "[", [2]string{", ", ", "}, "]")
	case '%':
		writeItems(out, v.items, "{", [2]string{", ", ": "}, "}")
	default:
		out.WriteString(trace.Word(v.text))
	}
}

// writeItems writes one separator before the even items, and the other before the odd.
func writeItems(out *strings.Builder, items []value, opening string, separators [2]string, closing string) {
	out.WriteString(opening)
	for i, item := range items {
		if i > 0 {
			out.WriteString(separators[i%2])
		}
		if out.Len() > trace.MaxText {
			out.WriteString("…")
			break
		}
		writeValue(out, item)
	}
	out.WriteString(closing)
}

// listedKeys returns the keys that a reply to a given command lists.
func listedKeys(command string, v value) []string {
	switch {
	case command == "KEYS":
		return v.words()
	case command == "SCAN" && len(v.items) == 2:
		return v.items[1].words()
	}
	return nil
}

// keyspaceChannel matches the start of a channel of keyspace notifications.
var keyspaceChannel = regexp.MustCompile(`^__key(space|event)@(\d+)__:`)

// notification describes a push or a published message, on a connection that uses a given database.
func notification(v value, db string) trace.Line {
	line := trace.Line{Kind: trace.Notification, Text: replyText(v)}
	if len(v.items) < 2 {
		return line
	}
	var out strings.Builder
	writeItems(&out, v.items, "", [2]string{" ", " "}, "")
	line.Text = out.String()

	channel, payload := v.word(len(v.items)-2), v.items[len(v.items)-1]
	invalidates := channel == "invalidate" && len(v.items) == 2
	keyspace := keyspaceChannel.FindStringSubmatch(channel)
	switch {
	case invalidates || channel == "__redis__:invalidate":
		line.Keys = entryNames(db, payload.words())
		if payload.kind == '_' {
			line.Keys = []string{trace.Prefix} // a flush
		}
	case keyspace == nil:
	case keyspace[1] == "space":
		line.Keys = []string{entryName(keyspace[2], channel[len(keyspace[0]):])}
	default:
		line.Keys = []string{entryName(keyspace[2], payload.text)}
	}
	return line
}
