package cause

import (
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/trace"
)

// quotedBytes matches a value that is not text, as a decoder shows it. It is one word.
const quotedBytes = `"(?:[^"\\\s]|\\[^x])*\\x(?:[^"\\]|\\.)*"`

var (
	wordPattern = regexp.MustCompile(quotedBytes + `|[^\s"',(){}\[\]\\]+`)
	withColumn  = regexp.MustCompile(`^\w+=([^=].*)`)
)

// words returns the values in a line of text, without the names of columns.
func words(text string) (found []string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		found = append(found, strings.TrimSuffix(withColumn.ReplaceAllString(word, "$1"), ":"))
	}
	return found
}

// keepsWords reports whether a value still has all that it had.
func keepsWords(before, after string) bool {
	kept := words(after)
	return !slices.ContainsFunc(words(before), func(word string) bool { return !slices.Contains(kept, word) })
}

// sharedWord returns the owner's value in another hold's entry that request i also goes by, or "". A
// value that the request's sender had only read from the server is no name of its own.
func (a *analysis) sharedWord(i int, e *trace.Entry) string {
	const shortest = 5 // longer than a flag, a count or a small port
	request := a.message(i)
	for _, word := range words(e.Value) {
		distinctive := len(word) >= shortest && !strings.EqualFold(word, "false")
		names := distinctive || word == e.Value
		isLockName := word == a.Name || strings.HasSuffix(e.Name, word)
		if !names || isLockName || !slices.Contains(words(request.Text), word) {
			continue
		}
		first := slices.IndexFunc(a.trace.Messages, func(m trace.Message) bool {
			return m.Node == request.Node && m.Client == request.Client && strings.Contains(m.Text, word)
		})
		if !a.message(first).Reply {
			return word
		}
	}
	return ""
}
