package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/text"
)

func who(op *history.Op) string { return plain(op.Client) }

func whose(op *history.Op) string { return who(op) + "'s" }

// maxText is the most characters of a user's text that go into a story.
const maxText = 160

// plain passes a user's text through, unless it could move a terminal's cursor
// or reorder the line: then it is quoted.
func plain(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return quote(s)
	}
	return clip(s)
}

func quote(s string) string { return strconv.QuoteToGraphic(clip(s)) }

func clip(s string) string { return text.Shorten(s, maxText) }

// value is what a read or a write stands for.
func value(op *history.Op) string {
	shown := cmp.Or(op.Text, number(op.Value))
	_, err := strconv.ParseFloat(shown, 64)
	if err != nil {
		return quote(shown)
	}
	return clip(shown)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

// noun names one of a hold's later calls.
func noun(op *history.Op) string {
	switch op.Kind {
	case history.Acquire:
		return "re-entry"
	case history.Renew:
		return "renewal"
	}
	return string(op.Kind)
}

// because gives the error that a call returned, in brackets.
func because(op *history.Op) string {
	if op.Error == "" {
		return ""
	}
	return " (" + plain(op.Error) + ")"
}

// clauses say what a holder did with the lock, such as "read 9" and "wrote 8".
type clauses []string

// list joins clauses with commas and a last "and", leaving out the empty ones.
func list(first string, did clauses, more ...string) string {
	all := slices.DeleteFunc(slices.Concat(clauses{first}, did, more), func(c string) bool { return c == "" })
	if len(all) < 2 {
		return strings.Join(all, "")
	}
	last := len(all) - 1
	return strings.Join(all[:last], ", ") + " and " + all[last]
}
