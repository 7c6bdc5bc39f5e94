package history

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// noEffect is the outcome of a call that failed without the lock's answer. It is
// not No, which says that the lock was not held, nor Unknown, which would excuse
// the second grant in
//
//	0 acquire ok   0 release fail :quorum   1 acquire ok
const noEffect Outcome = "no effect"

// The words by which a failed call is read. They are those of the system that Jepsen
// tested, so no list of them is whole, and History.Assumed says when they were used.
var (
	saysNotHeld = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`(?:not|n't|never|no.longer)[-_ ]?(?:(?:the|a|lock|lease|permit|current|be|been)[-_ ]?){0,3}(?:held|hold|own|lock|acquired)`,
		`(?:invalid|wrong|other|different|stale)[-_ ]?(?:lock[-_ ]?)?(?:owner|holder|token|fence)`,
		`(?:owner|token)[-_ ]?mismatch`,
		`illegal.?monitor`,
		`(?:lock|lease|session|ownership)[-_ ]?(?:(?:is|was|has|already)[-_ ]){0,2}(?:expired|lost)`,
		`already[-_ ]?(?:released|unlocked|expired)`,
		`^\W*(?:expired|lost|unlocked|unheld)\W*$`,
		`no[-_ ]?(?:lock|lease)\b`,
		`nonode`,
	}, "|"))
	saysMissing      = regexp.MustCompile(`(?i)not[-_ ]?(?:found|exist)|n't[-_ ]?exist|no[-_ ]?such`)
	saysRouteMissing = regexp.MustCompile(`(?i)(?:host|leader|route|member|server|endpoint|class|method)[-_ ]?(?:not|does)` +
		`|such[-_ ]?(?:host|method|file)`)
	saysTimeout        = regexp.MustCompile(`(?i)time[-_ ]?d?[-_ ]?out|deadline[-_ ]?exceeded`)
	saysConnectTimeout = regexp.MustCompile(`(?i)connect[-_ ]?time`)
)

// outcomeOf returns the outcome of a call of the given kind that e completes, and
// what it assumed from the error's words, if anything.
func outcomeOf(kind Kind, e event) (Outcome, assumption) {
	switch {
	case e.typ == typeInfo:
		return Unknown, ""
	case e.typ == typeOK && kind == Release && e.errorText != "":
		return Done, assumeDone
	case e.typ == typeOK:
		return OK, ""
	case kind == Acquire:
		return No, ""
	case meansTimeout(e.errorText):
		return Unknown, assumeTimeout
	case meansNotHeld(e.errorText):
		return No, assumeNotHeld
	}
	return noEffect, assumeNoEffect
}

// meansTimeout reports whether a request was sent and had no answer in time. After
// a timeout in connecting, nothing was sent.
func meansTimeout(errorText string) bool {
	return saysTimeout.MatchString(errorText) && !saysConnectTimeout.MatchString(errorText)
}

// meansNotHeld reports whether the lock answered that it was not held. "Not found"
// is such an answer, unless what is missing is the way to the server.
func meansNotHeld(errorText string) bool {
	if saysNotHeld.MatchString(errorText) {
		return true
	}
	return saysMissing.MatchString(errorText) && !saysRouteMissing.MatchString(errorText)
}

// splitKey opens the pair [key value] in which Jepsen puts independent locks. A value
// that is no vector has the empty key.
func splitKey(value form) (string, form, error) {
	if !value.isVector() {
		return "", value, nil
	}
	pair, err := value.elements()
	if err != nil {
		return "", "", fmt.Errorf("cannot read the value: %w", err)
	}
	if len(pair) != 2 {
		return "", "", nil
	}
	return strings.Trim(cmp.Or(pair[0].bare(), "nil"), `"`), pair[1], nil
}

// A holder is what a completion's value says of who has the lock.
type holder struct {
	// token is the fencing token, or zero.
	token int64
	// tokenAssumed says that the key, :token, does not say that it is for fencing.
	tokenAssumed bool
	// owner is the name by which the lock knows the client, or empty.
	owner string
}

// readHolder reads a value such as {:client "n1", :fence 7}.
func readHolder(value form) (holder, error) {
	_, value, err := splitKey(value)
	if err != nil {
		return holder{}, err
	}
	value, isMap := value.asMap()
	if !isMap {
		return holder{}, nil
	}
	fields, err := value.entries()
	if err != nil {
		return holder{}, fmt.Errorf("cannot read the value: %w", err)
	}
	h := holder{owner: strings.Clone(cmp.Or(fields[":owner"].bare(), fields[":client"].bare()))}
	for _, key := range []form{":fence", ":fencing-token", ":fence-token", ":token"} {
		token, whole := form(strings.Trim(string(fields[key]), `"`)).integer()
		if whole {
			h.token, h.tokenAssumed = token, key == ":token"
			return h, nil
		}
		// A :token need not be a number, since many locks call their owner's random name a token.
		if fields[key].bare() != "" && key != ":token" {
			return holder{}, fmt.Errorf("the value's %s is %.60q, and must be a whole number of 64 bits", key, fields[key])
		}
	}
	return h, nil
}
