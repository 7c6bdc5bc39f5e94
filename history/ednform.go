package history

import (
	"errors"
	"fmt"
	"strings"

	"olympos.io/encoding/edn"
)

// A form is the text of one value, as Clojure prints it.
//
// Clojure prints much that is not EDN: 1/2, ##Inf, #"a+", #:ns{} and
// #object[Conn 0x5f "c"]. So a collection is cut into forms by its brackets alone,
// and the EDN parser gets only the few that are needed.
type form string

const (
	separators = " \t\r\n,"
	delimiters = separators + `"()[]{}`
)

// bare returns f's text without a keyword's colon, and empty for nil.
func (f form) bare() string {
	text := strings.TrimSpace(string(f))
	if text == "nil" {
		return ""
	}
	return strings.TrimPrefix(text, ":")
}

// integer reports false unless f is a whole number of 64 bits.
func (f form) integer() (int64, bool) {
	var n int64
	if strings.Trim(string(f), "+-0123456789N") != "" {
		return 0, false
	}
	err := edn.UnmarshalString(strings.TrimSuffix(string(f), "N"), &n)
	return n, err == nil
}

func (f form) isVector() bool { return strings.HasPrefix(string(f), "[") }

// asMap returns f without the tag of a record or a namespace, if it is a map.
func (f form) asMap() (form, bool) {
	open := strings.IndexAny(string(f), `"([{`)
	if open < 0 || f[open] != '{' {
		return "", false
	}
	if open == 0 {
		return f, true
	}
	isSet := f[open-1] == '#'
	if f[0] != '#' || isSet {
		return "", false
	}
	return f[open:], true
}

// entries cuts a map into its values, by their keys in lower case. It refuses a repeated keyword.
func (f form) entries() (map[form]form, error) {
	all, err := f.elements()
	if err != nil {
		return nil, err
	}
	if len(all)%2 != 0 {
		return nil, errors.New("a map has a key with no value")
	}
	entries := make(map[form]form, len(all)/2)
	for i := 0; i < len(all); i += 2 {
		key := form(strings.ToLower(string(all[i])))
		_, twice := entries[key]
		if twice && key == all[i] && key[0] == ':' {
			return nil, fmt.Errorf("the key %.60q is given twice", key)
		}
		entries[key] = all[i+1]
	}
	return entries, nil
}

// elements cuts a collection, which starts at its bracket, into the forms in it.
func (f form) elements() ([]form, error) {
	var all []form
	rest := string(f[1:])
	for {
		rest = strings.TrimLeft(rest, separators)
		if rest != "" && strings.IndexByte(")]}", rest[0]) >= 0 {
			return all, nil
		}
		n, err := formLength(rest, 0)
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(rest, "#_") {
			all = append(all, form(rest[:n]))
		}
		rest = rest[n:]
	}
}

// formLength measures the form at the start of text, which is inside depth tags.
func formLength(text string, depth int) (int, error) {
	if depth > maxNesting {
		return 0, errNesting
	}
	n := wordLength(text)
	if n == 0 {
		return bracketedLength(text)
	}
	if !isTag(text[:n]) {
		return n, nil
	}
	tagged := strings.TrimLeft(text[n:], separators)
	length, err := formLength(tagged, depth+1)
	return len(text) - len(tagged) + length, err
}

// wordLength measures text up to its first delimiter. A character such as \} is not one.
func wordLength(text string) int {
	n := 0
	for n < len(text) && strings.IndexByte(delimiters, text[n]) < 0 {
		if text[n] == '\\' {
			n++
		}
		n++
	}
	return min(n, len(text))
}

// isTag reports whether a word belongs to the form after it, as the # of a set does.
func isTag(word string) bool {
	discardedWord := strings.HasPrefix(word, "#_") && word != "#_"
	standsAlone := strings.HasPrefix(word, "##") || strings.HasPrefix(word, "#'") || discardedWord
	return word[0] == '#' && !standsAlone
}

// bracketedLength measures the string or the collection at the start of text.
func bracketedLength(text string) (int, error) {
	var b brackets
	for i := 0; i < len(text) && b.depth >= 0; i++ {
		b.scan(text[i])
		if b.depth == 0 && !b.quoted {
			return i + 1, nil
		}
	}
	return 0, errors.New("a value is cut off")
}
