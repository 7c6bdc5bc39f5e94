package history

import (
	"fmt"
	"strings"
)

var errNesting = fmt.Errorf("the nesting is over the limit of %d levels", maxNesting)

// A brackets follows the nesting of JSON or EDN, a byte at a time.
type brackets struct {
	depth           int
	quoted, escaped bool
}

func (b *brackets) scan(c byte) {
	switch {
	case b.escaped:
		b.escaped = false
	case c == '\\':
		b.escaped = true
	case c == '"':
		b.quoted = !b.quoted
	case b.quoted: // a bracket in a string does not count
	case c == '{' || c == '[' || c == '(':
		b.depth++
	case c == '}' || c == ']' || c == ')':
		b.depth--
	}
}

// tooDeep reports whether a line of JSON or EDN is nested beyond the limit.
func tooDeep(line string) bool {
	// Counting is much quicker than scanning, and few lines have this many brackets.
	if strings.Count(line, "{")+strings.Count(line, "[")+strings.Count(line, "(") <= maxNesting {
		return false
	}
	var b brackets
	for i := range len(line) {
		b.scan(line[i])
		if b.depth > maxNesting {
			return true
		}
	}
	return false
}
