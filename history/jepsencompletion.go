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

var (
	saysNotHeld = regexp.MustCompile(`(?i)(?:not|n't|never|no.longer)[-_ ]?(?:(?:the|a|lock|lease|permit|current|be|been)[-_ ]?){0,3}(?:held|hold|own|lock|acquired)` +
		`|(?:invalid|wrong|other|different|stale)[-_ ]?(?:lock[-_ ]?)?(?:owner|holder|token|fence)|(?:owner|token)[-_ ]?mismatch|illegal.?monitor` +
		`|(?:lock|lease|session|ownership)[-_ ]?(?:(?:is|was|has|already)[-_ ]){0,2}(?:expired|lost)|already[-_ ]?(?:released|unlocked|expired)` +
		`|^\W*(?:expired|lost|unlocked|unheld)\W*$|no[-_ ]?(?:lock|lease)\b|nonode`)
	// saysMissing means "not held" unless what is missing is the way to the server.
	saysMissing     = regexp.MustCompile(`(?i)not[-_ ]?(?:found|exist)|n't[-_ ]?exist|no[-_ ]?such`)
	namesARoute  = regexp.MustCompile(`(?i)(?:host|leader|route|member|server|endpoint|class|method)[-_ ]?(?:not|does)|such[-_ ]?(?:host|method|file)`)
	saysTimeout  = regexp.MustCompile(`(?i)time[-_ ]?d?[-_ ]?out|deadline[-_ ]?exceeded`)
	saysConnectTimeout = regexp.MustCompile(`(?i)connect[-_ ]?time`)
)

// outcomeOf reads a completion. A guess says what it took from the error's words.
func outcomeOf(kind Kind, e event) (Outcome, assumption) {
	switch {
	case e.kind == "info":
		return Unknown, ""
	case e.kind == "ok" && kind == Release && e.err != "":
		return Done, assumeDone
	case e.kind == "ok":
		return OK, ""
	case kind == Acquire:
		return No, ""
	case saysTimeout.MatchString(e.err) && !saysConnectTimeout.MatchString(e.err):
		return Unknown, assumeTimeout
	case saysNotHeld.MatchString(e.err) || saysMissing.MatchString(e.err) && !namesARoute.MatchString(e.err):
		return No, assumeNotHeld
	}
	return noEffect, assumeNoEffect
}

// splitKey opens the pair [key value] in which Jepsen puts independent locks.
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
	token int64
	// tokenAssumed says that the key, :token, does not say that it is for fencing.
	tokenAssumed bool
	// owner is the name by which the lock knows the client, or empty.
	owner string
}

// readHolder reads a value such as {:client "n1", :fence 7}.
func readHolder(value form) (holder, error) {
	_, value, err := splitKey(value)
	value, isMap := value.asMap()
	if err != nil || !isMap {
		return holder{}, err
	}
	fields, err := value.entries()
	if err != nil {
		return holder{}, fmt.Errorf("cannot read the value: %w", err)
	}
	h := holder{owner: strings.Clone(cmp.Or(fields[":owner"].bare(), fields[":client"].bare()))}
	for _, key := range []form{":fence", ":fencing-token", ":fence-token", ":token"} {
		token, whole := form(strings.Trim(string(fields[key]), `"`)).integer()
		switch {
		case whole:
			h.token, h.tokenAssumed = token, key == ":token"
			return h, nil
		// Many locks call their owner's random name a token.
		case fields[key].bare() != "" && key != ":token":
			return holder{}, fmt.Errorf("the value's %s is %.60q, and must be a whole number of 64 bits", key, fields[key])
		}
	}
	return h, nil
}
