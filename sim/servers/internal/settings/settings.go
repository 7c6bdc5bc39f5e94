// Package settings decides which of a user's settings a server may have. Each server's package reads its own format.
package settings

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/text"
)

// Rules has lists of patterns, as for path.Match, with spaces between. A name is refused unless it is Allowed.
// The other lists only choose the reason, and are tried in order.
type Rules struct {
	Allowed string
	// Outside has the files, addresses, programs and other servers.
	Outside string
	// Breaking has what the simulation needs to be as locksim sets it.
	Breaking string
}

// Check returns the refusal of the setting on a line, or nil.
func (r Rules) Check(line int, name string) error {
	switch {
	case matches(r.Allowed, name):
		return nil
	case matches(r.Outside, name):
		return driver.RefuseSetting(line, name, driver.ReachesOutside)
	case matches(r.Breaking, name):
		return driver.RefuseSetting(line, name, driver.BreaksSimulation)
	}
	return driver.RefuseSetting(line, name, driver.NotKnownSafe)
}

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are constants
		return matched
	})
}

// longestLine is less than the buffer of any server's reader, which would take the rest of a longer line for another setting.
const longestLine = 1000

// Read calls read with each line of a file that is not blank and does not begin with one of the comment
// marks, and with the line's number. It joins the lines that read returns, and all the errors.
func Read(config, commentMarks string, read func(number int, line string) (string, error)) (string, error) {
	var kept strings.Builder
	var errs []error
	for i, line := range strings.Split(config, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.IndexAny(line, commentMarks) == 0 {
			continue
		}
		setting, err := read(i+1, line)
		switch {
		case err != nil:
			errs = append(errs, err)
		case len(setting) > longestLine:
			errs = append(errs, fmt.Errorf("line %d: it is longer than %d bytes, the limit", i+1, longestLine))
		case !utf8.ValidString(setting) || strings.ContainsFunc(setting, isControl):
			errs = append(errs, Malformed(i+1, line, "plain text"))
		case setting != "":
			kept.WriteString(setting + "\n")
		}
	}
	return kept.String(), errors.Join(errs...)
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\t' }

// Malformed returns the error for text on a line that is not of the wanted form.
func Malformed(line int, found, wanted string) error {
	const longest = 80
	return fmt.Errorf("line %d: %q is not %s", line, text.Shorten(found, longest), wanted)
}
