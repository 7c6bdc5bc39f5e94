package cause

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// StuckRelease is the id of a release that does not return.
const StuckRelease = string(StuckCall) + ":" + string(trace.Release)

var notInID = regexp.MustCompile(`[^\w.-]+`)

// id joins a mechanism and the parts that tell one bug of its kind from another: a call, and then a verb.
func id(mechanism Mechanism, parts ...string) string {
	joined := string(mechanism)
	for _, part := range parts {
		if part != "" {
			joined += ":" + notInID.ReplaceAllString(part, "_")
		}
	}
	return joined
}

var calls = []trace.Call{trace.Open, trace.Acquire, trace.Renew, trace.Release, trace.Read, trace.Write, trace.Background}

// ParseID checks what a person typed after a mechanism and its colon, and returns the whole id.
func ParseID(mechanism Mechanism, rest string) (string, error) {
	name, verb, _ := strings.Cut(rest, ":")
	verb = strings.TrimSpace(verb)
	if strings.TrimSpace(rest) == "" {
		return id(mechanism), nil
	}
	call, err := text.Find("call", name, calls)
	if err == nil && notInID.MatchString(verb) {
		err = fmt.Errorf("%q is not the name of a command, as the last part of a finding's id is", verb)
	}
	return id(mechanism, string(call), verb), err
}
