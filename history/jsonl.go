package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"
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
	fieldCount
)

var fieldNames = [fieldCount]string{
	"client", "node", "op", "lock", "grant", "session", "call", "return", "outcome", "ttl", "until", "deadline",
	"mode", "token", "value", "fault", "text", "error", "version", "protocol", "damage", "origin",
}

var fieldsByName = func() map[string]field {
	m := map[string]field{}
	for f, name := range fieldNames {
		m[name] = field(f)
	}
	return m
}()

// A jsonReader reads JSON Lines into a table.
type jsonReader struct {
	table *table
	ttl   time.Duration
	// origin is that of the last header, since 1970, or zero.
	origin time.Duration
	record
}

func readJSONLines(r io.Reader, t *table, ttl time.Duration) error {
	j := &jsonReader{table: t, ttl: ttl}
	return eachLine(r, func(line int, text []byte) error {
		if err := j.parse(text); err != nil {
			return err
		}
		if j.has(fVersion) && !j.has(fOp) {
			return j.readHeader()
		}
		op := j.readOp()
		if j.err != nil {
			return j.err
		}
		if err := op.validate(); err != nil {
			return err
		}
		return t.add(line, &op)
	})
}

// parse splits a line into its fields.
func (r *record) parse(text []byte) error {
	line := string(text)
	if strings.Count(line, "[")+strings.Count(line, "{") > maxNesting && nesting(line) > maxNesting {
		return errNesting
	}
	if line[0] != '{' || !gjson.Valid(line) {
		return syntaxError(text)
	}
	r.present, r.err = 0, nil
	var seen uint32
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		f, known := fieldsByName[key.Str]
		if !known {
			f, known = fieldsByName[strings.ToLower(strings.TrimSpace(key.Str))]
		}
		switch {
		case !known && strings.HasPrefix(key.Str, "_"):
		case !known:
			r.err = fmt.Errorf(`unknown field %.60q: the nearest is %q, and a field of your own starts with "_"`,
				key.Str, nearest(key.Str, slices.Sorted(maps.Keys(fieldsByName))))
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

func nearest[S ~string](word string, words []S) S {
	word = strings.ToLower(word[:min(len(word), 60)])
	return slices.MinFunc(words, func(a, b S) int {
		return levenshtein.ComputeDistance(word, string(a)) - levenshtein.ComputeDistance(word, string(b))
	})
}

// readHeader takes a header from any line, so that files can be joined.
func (j *jsonReader) readHeader() error {
	switch v := j.integer(fVersion); {
	case j.err != nil:
	case v > version:
		return fmt.Errorf("the file is version %d, and this locksim reads up to version %d: upgrade it", v, version)
	case v < 1:
		return fmt.Errorf("there is no version %d: the first is 1", v)
	}
	for f := range fVersion {
		if j.has(f) {
			return fmt.Errorf(`the field %q does not belong in a header; an operation needs "op"`, fieldNames[f])
		}
	}
	about := &j.table.about
	if about.Protocol == "" {
		about.Protocol = j.text(fProtocol)
	}
	if about.Damage == "" {
		about.Damage = j.text(fDamage)
	}
	if j.origin = 0; j.has(fOrigin) {
		j.origin = j.date(fOrigin)
		if origin := time.Unix(0, int64(j.origin)).UTC(); about.Origin.IsZero() || origin.Before(about.Origin) {
			about.Origin = origin
		}
	}
	return j.err
}

func (j *jsonReader) readOp() Op {
	for f := fVersion; f < fieldCount; f++ {
		if j.has(f) {
			j.failf(`the field %q belongs in a header: a line of its own, with "version" and no "op"`, fieldNames[f])
		}
	}
	j.require(fOp)
	j.require(fCall)
	op := Op{
		Client: j.text(fClient), Node: j.text(fNode), Lock: j.text(fLock), Grant: j.text(fGrant), Session: j.text(fSession),
		Kind: word(&j.record, fOp, kinds), Outcome: word(&j.record, fOutcome, outcomes),
		Shared: word(&j.record, fMode, []string{"exclusive", "shared"}) == "shared",
		TTL:    j.duration(fTTL), Token: j.integer(fToken), Value: j.integer(fValue),
		Fault: j.text(fFault), Text: j.text(fText), Error: j.text(fError),
		Call: j.stamp(fCall), Return: Never, Until: j.bound(fUntil), Deadline: j.bound(fDeadline),
	}
	switch {
	case j.has(fReturn):
		op.Return = j.stamp(fReturn)
	case op.Kind == Stop || op.Kind == Expire && op.Outcome != Unknown:
		op.Return = op.Call
	case op.Outcome == "" && op.Kind != Fault:
		op.Outcome = Unknown
	}
	if op.Kind == Read && op.Outcome == OK || op.Kind == Write && op.Outcome != No {
		j.require(fValue)
	}
	if (op.Kind == Acquire || op.Kind == Renew) && op.TTL == 0 && op.Until == 0 {
		op.TTL = j.ttl
	}
	return op
}

// epoch tells the two kinds of number apart. As a time since 1970 it is in 1973,
// and as a time since a run began it is over three years.
const epoch = time.Duration(1e17)

// moment reads a time, and says whether it counts from 1970.
func (j *jsonReader) moment(f field) (time.Duration, bool) {
	if v := &j.values[f]; v.Type == gjson.String && strings.Contains(v.Str, ":") {
		return j.date(f), true
	}
	t := j.duration(f)
	switch {
	case t >= epoch || j.origin == 0:
		return t, t >= epoch
	case t < -epoch:
		j.failf("%q is more than three years before the origin", fieldNames[f])
	}
	return j.origin + t, true
}

// stamp reads a call or a return. The first one sets the kind of time for the file.
func (j *jsonReader) stamp(f field) time.Duration {
	t, dated := j.moment(f)
	if j.table.count == 0 && f == fCall {
		j.table.dated = dated
	}
	if dated != j.table.dated && t != Never {
		j.mixed(f)
	}
	return t
}

// bound reads an until or a deadline, for which zero means none.
func (j *jsonReader) bound(f field) time.Duration {
	v := &j.values[f]
	if !j.has(f) || v.Raw == "0" {
		return 0
	}
	t, dated := j.moment(f)
	if farOff := dated && v.Type == gjson.Number; dated != j.table.dated && !farOff {
		j.mixed(f)
	}
	return t
}

func (j *jsonReader) mixed(f field) {
	kinds := [2]string{"a date", "a time since the start"}
	if j.table.dated {
		kinds[0], kinds[1] = kinds[1], kinds[0]
	}
	j.failf("%q is %s, but the file's first call is %s: use one kind of time throughout", fieldNames[f], kinds[0], kinds[1])
}
