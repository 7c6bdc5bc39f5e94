package redis

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

const (
	shownSHA    = 8   // characters of a script's SHA-1
	shownScript = 300 // characters of a script
	redacted    = "(redacted)"
)

// A request is a command and its arguments. The command, and a subcommand, are in upper case.
type request struct {
	command string
	args    []string
}

func newRequest(words []string) request {
	r := request{strings.ToUpper(words[0]), words[1:]}
	if r.hasSubcommand() {
		r.args[0] = strings.ToUpper(r.args[0])
	}
	return r
}

func (r request) hasSubcommand() bool {
	return len(r.args) > 0 && slices.Contains(containers, r.command)
}

// name is the command with its subcommand, if it has one: "SET", or "CLIENT/REPLY".
func (r request) name() string {
	if r.hasSubcommand() {
		return r.command + "/" + r.args[0]
	}
	return r.command
}

// line describes a request that is made in a given database.
func (r request) line(db string) trace.Line {
	line := trace.Line{
		Text: r.text(),
		Kind: cmp.Or(commandKinds[r.command], trace.Command),
		Verb: cmp.Or(commandVerbs[r.command], trace.Word(r.command)),
		Keys: entryNames(db, keysAmong(r.command, r.args)),
	}
	switch r.command {
	case "FLUSHALL", "SWAPDB":
		line.Keys = []string{trace.Prefix}
	case "FLUSHDB":
		line.Keys = []string{entryName(db, trace.Prefix)}
	}
	return line
}

// text writes a request as it would be typed, except that the start of a script's SHA-1
// stands in its place. The script comes last, where a line that is too long is cut.
func (r request) text() string {
	words := []string{trace.Word(r.command)}
	for _, arg := range r.args {
		words = append(words, trace.Word(arg))
	}
	r.markOptions(words)
	switch name := r.name(); {
	case len(r.args) == 0:
	case name == "AUTH":
		words[len(words)-1] = redacted
	case name == "EVALSHA" || name == "EVALSHA_RO":
		words[1] = trace.Word(r.args[0][:min(len(r.args[0]), shownSHA)])
	case name == "EVAL" || name == "EVAL_RO":
		words = withScript(words, 1, r.args[0])
	case name == "SCRIPT/LOAD" && len(r.args) > 1:
		words = withScript(words, 2, r.args[1])
	}
	return strings.Join(words, " ")
}

// markOptions puts the options among a request's words in upper case, and hides a password.
func (r request) markOptions(words []string) {
	i, hasOptions := optionsAfter[r.name()]
	for hasOptions && i < len(words) {
		option := strings.ToUpper(words[i])
		values, known := optionValues[option]
		if !known {
			return
		}
		words[i] = option
		i += 1 + values
		if option == "AUTH" && i <= len(words) {
			words[i-1] = redacted
		}
	}
}

func withScript(words []string, at int, script string) []string {
	sum := sha1.Sum([]byte(script))
	words[at] = hex.EncodeToString(sum[:])[:shownSHA]
	return append(words, "--", text.Clip(trace.OneLine(script), shownScript))
}

// entryName names a key in a trace: "lock", or outside the first database "db3/lock".
func entryName(db, key string) string {
	if db == "0" {
		return key
	}
	return "db" + db + "/" + key
}

func entryNames(db string, keys []string) (names []string) {
	for _, key := range keys {
		names = append(names, entryName(db, key))
	}
	return names
}
