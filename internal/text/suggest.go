package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Find returns the member of known that name spells, ignoring letter case,
// surrounding space and the difference between - and _. Otherwise its error
// says that name is not a known what.
func Find[T ~string](what, name string, known []T) (T, error) {
	if slices.Contains(known, T(name)) {
		return T(name), nil
	}
	const longest = 60
	short := fmt.Sprintf("%.*s", longest, name)
	var nearest T
	best := -1
	for _, k := range known {
		if fold(name) == fold(string(k)) {
			return k, nil
		}
		if d := levenshtein.ComputeDistance(fold(short), fold(string(k))); best < 0 || d < best {
			nearest, best = k, d
		}
	}
	if len(known) > 16 {
		return "", fmt.Errorf("unknown %s %q: did you mean %q?", what, short, nearest)
	}
	return "", fmt.Errorf("unknown %s %q: did you mean %q? The choices are %s", what, short, nearest, Join(known, ", "))
}

func fold(s string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(s)))
}

// Join is strings.Join for named string types.
func Join[T ~string](items []T, sep string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = string(item)
	}
	return strings.Join(parts, sep)
}
