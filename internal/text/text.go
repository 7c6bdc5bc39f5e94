// Package text handles text that comes from users: it finds the name that they
// meant, and keeps what they wrote from acting on a terminal or a page.
package text

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Safe replaces each character with which text could drive a terminal or
// reorder a line. Tabs and line feeds stay.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Shorten cuts text after the given number of characters, and marks the cut.
func Shorten(text string, most int) string {
	short := fmt.Sprintf("%.*s", most, text)
	if len(short) < len(text) {
		return short + "…"
	}
	return text
}

// Clip shortens text, and makes it Safe.
func Clip(text string, most int) string { return Safe(Shorten(text, most)) }

// Columns is how many of a terminal's columns Safe text takes. Package sim depends on
// it, so it uses only a module that every user's go.mod requires already.
func Columns(text string) int {
	columns := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// lineWidth is the number of columns that Wrap fills.
const lineWidth = 96

// Wrap makes a paragraph Safe, and breaks it into lines that each begin with
// indent. It breaks only at spaces, so that a path or a lock's name stays whole.
func Wrap(text, indent string) string { return WrapAt(text, indent, lineWidth) }

// WrapAt is Wrap for lines of another width.
func WrapAt(text, indent string, width int) string {
	var out strings.Builder
	column := 0
	for word := range strings.FieldsSeq(Safe(text)) {
		columns := Columns(word)
		if column > 0 && column+1+columns > width {
			out.WriteString("\n")
			column = 0
		}
		gap := " "
		if column == 0 {
			gap = indent
		}
		out.WriteString(gap + word)
		column += len(gap) + columns
	}
	return out.String() + "\n"
}

// Indent makes text Safe, and puts indent before each line that is not empty.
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

var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "|", `\|`, "&", `\&`)

// Markdown escapes text so that it stays text in a paragraph or a table's cell.
func Markdown(text string) string { return markup.Replace(Safe(text)) }
