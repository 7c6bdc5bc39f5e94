package history

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/locksim/locksim/internal/text"
)

// A record is one line of JSON. Its methods read a field as some type: they give
// the zero value if it is absent, and keep the first error.
type record struct {
	values  [fieldCount]gjson.Result
	present fieldSet
	err     error
}

func (r *record) has(f field) bool { return r.present.has(f) }

func (r *record) isHeader() bool { return r.has(fVersion) && !r.has(fOp) }

func (r *record) failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *record) failValue(f field, want string) {
	raw := r.values[f].Raw
	if quoted := strconv.Quote(raw); len(raw) > 60 || strings.Contains(quoted, `\u`) || strings.Contains(quoted, `\x`) {
		raw = fmt.Sprintf("%.60q", raw)
	}
	r.failf("%q is %s, and must be %s", fieldNames[f], raw, want)
}

func (r *record) require(f field) {
	if !r.has(f) {
		r.failf("missing field %q", fieldNames[f])
	}
}

// text takes a number too, since clients and grants are often numbered.
func (r *record) text(f field) string {
	switch v := &r.values[f]; {
	case !r.has(f):
	case v.Type == gjson.String:
		return v.Str
	case v.Type == gjson.Number:
		return v.Raw
	default:
		r.failValue(f, "a string")
	}
	return ""
}

// word reads one of words, in any letter case.
func word[S ~string](r *record, f field, words []S) S {
	if !r.has(f) {
		return ""
	}
	found, err := text.Find(fieldNames[f], r.text(f), words)
	if err != nil {
		r.failf("%w", err)
	}
	return found
}

func (r *record) integer(f field) int64 {
	n, ok := r.whole(f)
	if !ok {
		r.failValue(f, "a whole number of 64 bits")
	}
	return n
}

// whole takes digits in a string too, as JSON encoders write 64-bit numbers, and
// forms such as 3e10 that are exactly whole.
func (r *record) whole(f field) (int64, bool) {
	if !r.has(f) {
		return 0, true
	}
	v := &r.values[f]
	digits := v.Raw
	if v.Type == gjson.String {
		digits = strings.TrimSpace(v.Str)
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil || v.Type != gjson.Number {
		return n, err == nil
	}
	if v.Num == 0 {
		return 0, strings.Trim(digits, "-0.") == ""
	}
	// The float bounds the exponent, and so the work that an exact parse does.
	if size := max(v.Num, -v.Num); size < 1 || size > 1e19 || len(digits) > 40 {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(digits)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

// number reads a plain number, which may be in a string, and says whether the field is one.
func (r *record) number(f field) (float64, bool) {
	v := &r.values[f]
	if v.Type != gjson.String {
		return v.Num, v.Type == gjson.Number
	}
	digits := strings.TrimSpace(v.Str)
	if strings.Trim(digits, "+-.0123456789") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(digits, 64)
	return n, err == nil
}

// duration reads a length with its unit, or a plain number of u.
func (r *record) duration(f field, u unit) time.Duration {
	n, whole := r.whole(f)
	if whole && (u.length <= time.Nanosecond || n == 0 || time.Duration(n) == Never) {
		return time.Duration(n)
	}
	text := r.values[f].Str
	number, plain := r.number(f)
	if plain && u.length > time.Nanosecond {
		text = decimal(number) + u.symbol
	}
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	switch {
	case err == nil:
	case plain && u.length > time.Nanosecond:
		r.failValue(f, "within 146 years, as a number of "+u.name)
	case f == fTTL:
		r.failValue(f, `whole nanoseconds, or a duration such as "30s"`)
	case looksLike(number) != "":
		r.failf("%w", otherUnit(f, number))
	default:
		r.failValue(f, `whole nanoseconds, a duration such as "1.5s", or a time such as "2026-01-02T15:04:05.123Z", unless a header gives the "unit"`)
	}
	return d
}

// date reads an RFC 3339 time as nanoseconds since 1970.
func (r *record) date(f field) time.Duration {
	// RFC 3339 allows lower case, and a space for the T, which Python prints.
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(r.values[f].Str)), " ", "T", 1)
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil { // strftime's %z and Java's Z write +0200
		t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	if err != nil {
		r.failValue(f, `an RFC 3339 time with its zone, such as "2026-01-02T15:04:05.123Z"`)
		return epoch
	}
	if t.Year() < 1970 || t.Year() > 2115 {
		r.failValue(f, "in the years 1970 to 2115")
		return epoch
	}
	return time.Duration(t.UnixNano())
}
