package sqltext

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// A Value is an argument, or one column of a row.
type Value struct {
	Text string
	// Quoted marks text, bytes or a time, which SQL would write in quotes.
	Quoted bool
}

// Null is SQL's NULL.
var Null = Value{Text: "NULL"}

// Bare returns a number or a truth value.
func Bare(text string) Value { return Value{Text: text} }

// Quoted returns any other value.
func Quoted(text string) Value { return Value{Text: text, Quoted: true} }

func (v Value) isBinary() bool {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return !utf8.ValidString(v.Text) || strings.ContainsFunc(v.Text, unprintable)
}

// literal writes v as SQL does, with at most most characters of it.
func (v Value) literal(most int) string {
	switch {
	case v.isBinary():
		return "x'" + text.Shorten(fmt.Sprintf("%.*x", most, v.Text), most) + "'"
	case v.Quoted:
		return "'" + text.Shorten(strings.ReplaceAll(v.Text, "'", "''"), most) + "'"
	}
	return text.Shorten(v.Text, most)
}

// word writes v as a row's entry does: with no quotes, unless it needs them.
func (v Value) word() string {
	switch {
	case v.isBinary():
		return v.literal(trace.MaxWord)
	case v == Quoted(Null.Text):
		return strconv.Quote(v.Text)
	}
	return trace.Word(v.Text)
}

// An Argument is the value of a parameter. Name is empty unless the parameter has one.
type Argument struct {
	Name string
	Value
}

// maxArguments is the most characters of a line that its arguments take from the statement.
const maxArguments = trace.MaxText * 2 / 3

// argumentList writes " [$1 = 'jobs', $2 = 7]". If that is too long it shortens the long values, and then the list.
func (d Dialect) argumentList(args []Argument) string {
	if len(args) == 0 {
		return ""
	}
	mark := "?"
	if d == PostgreSQL {
		mark = "$"
	}
	const shortest = 15
	list := ""
	for most := trace.MaxWord; most >= shortest; most /= 2 {
		var parts []string
		for i, arg := range args[:min(len(args), maxArguments)] {
			parts = append(parts, cmp.Or(arg.Name, mark+strconv.Itoa(i+1))+" = "+arg.literal(most))
		}
		list = strings.Join(parts, ", ")
		if length(list) <= maxArguments {
			break
		}
	}
	return " [" + text.Shorten(list, maxArguments) + "]"
}

func length(s string) int { return utf8.RuneCountInString(s) }

// cutMiddle shortens s to most characters. It keeps the end, where a statement has its conditions.
func cutMiddle(s string, most int) string {
	if length(s) <= most {
		return s
	}
	runes, tail := []rune(s), most/2
	return string(runes[:most-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

// ShownRows is how many of a result's rows a line shows.
const ShownRows = 5

// Rows is a query's result. The zero value has no rows.
type Rows struct {
	count int
	shown []string
}

// Add adds the next row.
func (r *Rows) Add(row []Value) {
	r.count++
	if r.count > ShownRows {
		return
	}
	parts := make([]string, len(row))
	for i, v := range row {
		parts[i] = v.literal(trace.MaxWord)
	}
	r.shown = append(r.shown, "("+text.Shorten(strings.Join(parts, ", "), trace.MaxText)+")")
}

// Empty reports whether no row has been added.
func (r *Rows) Empty() bool { return r.count == 0 }

// String is "no rows", or such as "1 row: (t, 4711)".
func (r *Rows) String() string {
	if r.Empty() {
		return "no rows"
	}
	list := rowCount(uint64(r.count)) + ": " + strings.Join(r.shown, ", ")
	if r.count > ShownRows {
		list += ", …"
	}
	return list
}

// Affected is such as "1 row affected".
func Affected(rows uint64) string { return rowCount(rows) + " affected" }

func rowCount(n uint64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

// SessionID is shown in place of a session's own id, which differs from run to run.
var SessionID = Bare("<session>")
