package history

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/locksim/locksim/internal/text"
)

// A record is one line of JSON. Its methods read a field as some type. They return
// the zero value for a field that is absent, and keep the first error in err.
type record struct {
	values [fieldCount]gjson.Result
	// present has the fields whose values are neither null nor the empty string.
	present fieldSet
	err     error
}

// parse replaces r with the fields of line. It passes over keys that start with "_".
func (r *record) parse(line string) error {
	if r.present != 0 || r.err != nil {
		*r = record{}
	}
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
		// gjson is quicker, but only encoding/json says what is wrong.
		return fmt.Errorf("not valid JSON: %w: %s", json.Unmarshal([]byte(line), new(any)), want)
	}
	return nil
}

func (r *record) has(f field) bool { return r.present.has(f) }

func (r *record) isHeader() bool { return r.has(fVersion) && !r.has(fOp) }

func (r *record) failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// failValue fails with the value of f, and what it must be instead.
func (r *record) failValue(f field, want string) {
	shown := r.values[f].Raw
	quoted := strconv.Quote(shown)
	unprintable := strings.Contains(quoted, `\u`) || strings.Contains(quoted, `\x`)
	if len(shown) > 60 || unprintable {
		shown = fmt.Sprintf("%.60q", shown)
	}
	r.failf("%q is %s, and must be %s", fieldNames[f], shown, want)
}

func (r *record) require(f field) {
	if !r.has(f) {
		r.failf("missing field %q", fieldNames[f])
	}
}

// text reads a string. It takes a number too, since clients and grants are often numbered.
func (r *record) text(f field) string {
	if !r.has(f) {
		return ""
	}
	value := &r.values[f]
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Number:
		return value.Raw
	}
	r.failValue(f, "a string")
	return ""
}

// oneOf reads one of choices, in any letter case.
func oneOf[S ~string](r *record, f field, choices []S) S {
	if !r.has(f) {
		return ""
	}
	found, err := text.Find(fieldNames[f], r.text(f), choices)
	if err != nil {
		r.failf("%w", err)
	}
	return found
}

// boolean reads true or false, which may be in a string.
func (r *record) boolean(f field) bool {
	if !r.has(f) {
		return false
	}
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(r.values[f].String())))
	if err != nil {
		r.failValue(f, "true or false")
	}
	return b
}

// integer reads a whole number, in any form that tryInteger takes.
func (r *record) integer(f field) int64 {
	n, ok := r.tryInteger(f)
	if !ok {
		r.failValue(f, "a whole number of 64 bits")
	}
	return n
}

// tryInteger reads f, and reports whether it is a whole number. It takes digits in
// a string too, since some JSON encoders write 64-bit numbers so.
func (r *record) tryInteger(f field) (int64, bool) {
	if !r.has(f) {
		return 0, true
	}
	value := &r.values[f]
	digits := value.Raw
	if value.Type == gjson.String {
		digits = strings.TrimSpace(value.Str)
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil && value.Type == gjson.Number {
		return exactInteger(value)
	}
	return n, err == nil
}

// exactInteger reads a number with a fraction or an exponent, such as 3e10, and
// reports whether it is exactly a whole number of 64 bits.
func exactInteger(number *gjson.Result) (int64, bool) {
	if number.Num == 0 {
		return 0, strings.Trim(number.Raw, "-0.") == ""
	}
	// The float bounds the exponent, and so the work that an exact parse does.
	size := math.Abs(number.Num)
	if size < 1 || size > 1e19 || len(number.Raw) > 40 {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(number.Raw)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

// tryNumber reads f, and reports whether it is a plain number, which may be in a string.
func (r *record) tryNumber(f field) (float64, bool) {
	value := &r.values[f]
	if value.Type != gjson.String {
		return value.Num, value.Type == gjson.Number
	}
	digits := strings.TrimSpace(value.Str)
	if strings.Trim(digits, "+-.0123456789") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(digits, 64)
	return n, err == nil
}

// duration reads a duration with its unit, or a plain number of u.
func (r *record) duration(f field, u unit) time.Duration {
	scaled := u.length > time.Nanosecond
	n, whole := r.tryInteger(f)
	sameInAnyUnit := n == 0 || time.Duration(n) == Never
	inNanoseconds := !scaled || sameInAnyUnit
	if whole && inNanoseconds {
		return time.Duration(n)
	}
	typed := r.values[f].Str
	number, plain := r.tryNumber(f)
	if plain && scaled {
		typed = decimal(number) + u.symbol
	}
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(typed), "")))
	if err == nil {
		return d
	}
	switch {
	case plain && scaled:
		r.failValue(f, "within 146 years, as a number of "+u.name)
	case f == fTTL || f == fSessionTTL:
		r.failValue(f, `whole nanoseconds, or a duration such as "30s"`)
	case looksLikeDate(number):
		r.failf("%w", mixedUnitsError(f, number))
	default:
		r.failValue(f, `whole nanoseconds, a duration such as "1.5s", or a time such as "2026-01-02T15:04:05.123Z", `+
			`unless a header gives the "unit"`)
	}
	return 0
}

// date reads an RFC 3339 time as nanoseconds since 1970.
func (r *record) date(f field) time.Duration {
	// RFC 3339 allows lower case, and a space for the T, which Python prints.
	typed := strings.Replace(strings.ToUpper(strings.TrimSpace(r.values[f].Str)), " ", "T", 1)
	t, err := time.Parse(time.RFC3339Nano, typed)
	if err != nil { // strftime's %z and Java's Z write +0200
		t, err = time.Parse("2006-01-02T15:04:05Z0700", typed)
	}
	if err != nil {
		r.failValue(f, `an RFC 3339 time with its zone, such as "2026-01-02T15:04:05.123Z"`)
		return 0
	}
	if t.Year() < 1970 || t.Year() > 2115 {
		r.failValue(f, "in the years 1970 to 2115")
		return 0
	}
	return time.Duration(t.UnixNano())
}
