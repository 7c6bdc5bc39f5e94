// Package sqltext writes SQL statements, their results and tables' rows as a trace shows them.
// It is what the decoders and the inspectors of the SQL servers share, so that a statement's
// keys match the names of the entries.
package sqltext

import (
	"strconv"
	"strings"
)

// A Dialect is one server's way of quoting, commenting and naming.
type Dialect int

// The dialects.
const (
	PostgreSQL Dialect = iota
	MySQL
	SQLite
)

type tokenKind int

const (
	symbol     tokenKind = iota // one byte of punctuation, or no token at all
	word                        // a keyword, or a name without quotes
	quotedName                  // a name in quotes
	number
	stringLiteral
	parameter
	blank // white space or a comment
)

// A token is one piece of a statement.
type token struct {
	kind tokenKind
	text string
	// upper is the text in upper case if it is a word, and the text itself if it is a symbol.
	upper string
	// spaced says that white space or a comment came before it.
	spaced bool
	// position is that of a parameter among the arguments, from 1, or zero if it has a name.
	position int
}

// tokens splits SQL, and leaves out the blanks. A quote or a comment that is never closed runs to the end.
func (d Dialect) tokens(sql string) (tokens []token) {
	spaced, highest := false, 0
	for sql != "" {
		kind, size := d.next(sql)
		t := token{kind: kind, text: sql[:size], spaced: spaced}
		sql, spaced = sql[size:], kind == blank
		switch kind {
		case blank:
			continue
		case word, symbol:
			t.upper = strings.ToUpper(t.text)
		case parameter:
			t.position = positionOf(t.text, highest)
			highest = max(highest, t.position)
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// positionOf numbers a parameter. A bare question mark follows the highest so far.
func positionOf(text string, highest int) int {
	if text == "?" {
		return highest + 1
	}
	position, _ := strconv.ParseUint(text[1:], 10, 16)
	return int(position)
}

// next returns the kind and the length of the token that s begins with.
func (d Dialect) next(s string) (tokenKind, int) {
	first := s[0]
	hashComment := first == '#' && d == MySQL
	escapeString := d == PostgreSQL && (strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'"))
	switch {
	case first <= ' ':
		return blank, 1
	case hashComment || strings.HasPrefix(s, "--"):
		return blank, through(s, 1, "\n")
	case strings.HasPrefix(s, "/*"):
		return blank, through(s, 2, "*/")
	case escapeString:
		return stringLiteral, 1 + quotedLength(s[1:], true)
	case first == '\'', first == '"' && d == MySQL:
		return stringLiteral, quotedLength(s, d == MySQL)
	case first == '"', first == '`':
		return quotedName, quotedLength(s, false)
	case first == '[' && d == SQLite:
		return quotedName, through(s, 1, "]")
	case first == '?' && d != PostgreSQL:
		return parameter, span(s, isDigit)
	case first == '$' && d == PostgreSQL:
		return afterDollar(s)
	case d == SQLite && strings.IndexByte("$:@", first) >= 0:
		return parameter, span(s, isWordPart)
	case isDigit(first):
		return number, span(s, isWordPart)
	case isWordPart(first):
		return word, span(s, isWordPart)
	}
	return symbol, 1
}

// afterDollar reads PostgreSQL's $1, or its $tag$string$tag$.
func afterDollar(s string) (tokenKind, int) {
	digits := span(s, isDigit)
	if digits > 1 {
		return parameter, digits
	}
	tag := span(s, func(c byte) bool { return c != '$' && isWordPart(c) })
	if tag == len(s) || s[tag] != '$' {
		return symbol, 1
	}
	return stringLiteral, through(s, tag+1, s[:tag+1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// span returns the length of the first byte of s and of the wanted ones that follow it.
func span(s string, wanted func(byte) bool) int {
	size := 1
	for size < len(s) && wanted(s[size]) {
		size++
	}
	return size
}

// through returns the length of s up to and including the first end, from start on.
func through(s string, start int, end string) int {
	i := strings.Index(s[start:], end)
	if i < 0 {
		return len(s)
	}
	return start + i + len(end)
}

// quotedLength returns the length of the quotation that s begins with. Within it a quote is doubled.
func quotedLength(s string, backslashes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\':
			i++
		case s[i] != s[0]:
		case i+1 < len(s) && s[i+1] == s[0]:
			i++
		default:
			return i + 1
		}
	}
	return len(s)
}

// unquoted returns what a quoted name, or a string with no backslash, stands for.
func (t token) unquoted() string {
	if len(t.text) < 2 {
		return ""
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

// at returns tokens[i], or the zero token if there is none.
func at(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// among reports whether t is one of the keywords or symbols in a list that spaces separate.
func (t token) among(list string) bool {
	for keyword := range strings.FieldsSeq(list) {
		if keyword == t.upper {
			return true
		}
	}
	return false
}
