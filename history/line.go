package history

import (
	"encoding/json"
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

// A fieldSet has a bit for each field.
type fieldSet uint32

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

func (s *fieldSet) add(f field) { *s |= 1 << f }

// parse makes r the fields of line.
func (r *record) parse(line string) error {
	*r = record{}
	if err := checkSyntax(line); err != nil {
		return err
	}
	var seen fieldSet
	for key, value := range gjson.Parse(line).ForEach {
		if strings.HasPrefix(key.Str, "_") {
			continue
		}
		f, err := findField(key.Str)
		if err != nil {
			return err
		}
		if seen.has(f) {
			return fmt.Errorf("the field %q is given twice", fieldNames[f])
		}
		seen.add(f)
		if value.Type != gjson.Null && value.Raw != `""` {
			r.values[f] = value
			r.present.add(f)
		}
	}
	return nil
}

// checkSyntax returns an error unless line is one JSON object, within the limit of nesting.
func checkSyntax(line string) error {
	const want = "a history has one whole JSON object a line"
	switch {
	case line[0] != '{':
		return fmt.Errorf("%.30q is not JSON Lines, Jepsen's EDN or Jepsen's text: %s", line, want)
	case tooDeep(line):
		return errNesting
	case !gjson.Valid(line):
		// gjson is the quicker, but only encoding/json says what is wrong.
		return fmt.Errorf("not valid JSON: %w: %s", json.Unmarshal([]byte(line), new(any)), want)
	}
	return nil
}

func findField(key string) (field, error) {
	// text.Find would find this too, but at a cost that a long file would feel.
	i := slices.Index(fieldNames[:], strings.ToLower(key))
	if i >= 0 {
		return field(i), nil
	}
	name, err := text.Find("field", key, fieldNames[:])
	if err != nil {
		return 0, fmt.Errorf(`%w Start a field of your own with "_"`, err)
	}
	return field(slices.Index(fieldNames[:], name)), nil
}
