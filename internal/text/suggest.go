package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Find returns the member of known that name spells, ignoring letter case,
// surrounding space and the difference between - and _. If there is none, the
// error names the nearest member, and calls name an unknown what, such as a "field".
func Find[T ~string](what, name string, known []T) (T, error) {
	if slices.Contains(known, T(name)) {
		return T(name), nil
	}
	const longest = 60 // characters of name that are quoted and compared
	const mostListed = 16
	short := fmt.Sprintf("%.*s", longest, name)
	var nearest T
	best := -1
	for _, k := range known {
		if fold(name) == fold(string(k)) {
			return k, nil
		}
		distance := levenshtein.ComputeDistance(fold(short), fold(string(k)))
		if best < 0 || distance < best {
			nearest, best = k, distance
		}
	}
	if len(known) > mostListed {
		return "", fmt.Errorf("unknown %s %q: did you mean %q?", what, short, nearest)
	}
	return "", fmt.Errorf("unknown %s %q: did you mean %q? The choices are %s", what, short, nearest, Join(known, ", "))
}

var hyphens = strings.NewReplacer("_", "-", " ", "-")

// fold gives all the spellings of a name one form.
func fold(name string) string { return hyphens.Replace(strings.ToLower(strings.TrimSpace(name))) }

// Join is strings.Join for named string types.
func Join[T ~string](items []T, sep string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = string(item)
	}
	return strings.Join(parts, sep)
}
