package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/locksim/locksim/internal/text"
)

// A field is a key of a line.
type field int

const (
	fClient field = iota
	fNode
	fOp
	fLock
	fGrant
	fSession
	fCall
	fReturn
	fOutcome
	fTTL
	fUntil
	fDeadline
	fMode
	fToken
	fValue
	fFault
	fText
	fError
	// The header's fields.
	fVersion
	fProtocol
	fDamage
	fOrigin
	fUnit
	fieldCount
)

var fieldNames = [fieldCount]string{
	"client", "node", "op", "lock", "grant", "session", "call", "return", "outcome", "ttl", "until", "deadline",
	"mode", "token", "value", "fault", "text", "error", "version", "protocol", "damage", "origin", "unit",
}

// parse splits a line into its fields.
func (r *record) parse(line string) error {
	if strings.Count(line, "[")+strings.Count(line, "{") > maxNesting && nesting(line) > maxNesting {
		return errNesting
	}
	if line[0] != '{' || !gjson.Valid(line) {
		return syntaxError([]byte(line))
	}
	var seen uint32
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		f, err := findField(key.Str)
		switch {
		case strings.HasPrefix(key.Str, "_"):
		case err != nil:
			r.err = err
		case seen&(1<<f) != 0:
			r.err = fmt.Errorf("the field %q is given twice", fieldNames[f])
		default:
			seen |= 1 << f
			if value.Type != gjson.Null && value.Raw != `""` {
				r.values[f], r.present = value, r.present|1<<f
			}
		}
		return r.err == nil
	})
	return r.err
}

func findField(key string) (field, error) {
	if f := slices.Index(fieldNames[:], key); f >= 0 || strings.HasPrefix(key, "_") {
		return field(f), nil
	}
	if f := slices.Index(fieldNames[:], strings.ToLower(key)); f >= 0 {
		return field(f), nil
	}
	name, err := text.Find("field", key, fieldNames[:])
	if err != nil {
		return 0, fmt.Errorf(`%w Start a field of your own with "_"`, err)
	}
	return findField(name)
}

var errNesting = fmt.Errorf("the nesting is over the limit of %d levels", maxNesting)

// nesting is the greatest depth of brackets in a line of JSON.
func nesting(line string) int {
	var b brackets
	deepest := 0
	for i := range len(line) {
		b.scan(line[i])
		deepest = max(deepest, b.depth)
	}
	return deepest
}

func syntaxError(text []byte) error {
	const want = "a history has one whole JSON object a line"
	err := json.Unmarshal(text, new(json.RawMessage))
	switch {
	case text[0] == '[':
		return errors.New("this is a list, and " + want)
	case text[0] != '{' || err == nil:
		return fmt.Errorf("%.30q is not JSON Lines, Jepsen's EDN or Jepsen's text: %s", text, want)
	case len(text) == 1:
		return errors.New("the object is cut off, or goes on over several lines: " + want)
	}
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) && syntax.Offset >= int64(len(text)) && text[len(text)-1] != '}' && nestedAtEnd(text) {
		return errors.New("the line is cut off before the end of its JSON object")
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

func nestedAtEnd(text []byte) bool {
	var b brackets
	for _, c := range text {
		b.scan(c)
	}
	return b.depth > 0
}
