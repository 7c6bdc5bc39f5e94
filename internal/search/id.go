package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/text"
)

// Symptom names a break by its property and the kinds of fault that it needs, such as "lease:delay+reset".
// It is the id of a finding that has no cause, and accepts any finding that shows itself so.
func Symptom(property checker.Property, faults []schedule.Kind) string {
	if len(faults) == 0 {
		return string(property) + ":none"
	}
	return string(property) + ":" + text.Join(schedule.Distinct(faults), "+")
}

// ParseIDs checks the ids of causes and of symptoms as a person typed them, and tidies their spelling.
func ParseIDs(typed []string) ([]string, error) {
	var ids []string
	for _, id := range typed {
		parsed, err := parseID(id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, parsed)
	}
	return ids, nil
}

func parseID(id string) (string, error) {
	name, rest, hasRest := strings.Cut(id, ":")
	mechanism, mechanismErr := text.Find("cause", name, cause.Mechanisms())
	if mechanismErr == nil {
		return cause.ParseID(mechanism, rest)
	}
	property, err := text.Find("property", name, checker.Properties())
	switch {
	case err != nil && strings.Contains(name, "-"):
		return "", mechanismErr
	case !hasRest:
		return "", fmt.Errorf("%q is not the id of a finding, such as wrong-delete:release:DEL or lease:delay+reset", id)
	case err != nil:
		return "", err
	}
	kinds, err := schedule.ParseKinds(rest)
	return Symptom(property, kinds), err
}

// among reports whether an id is one of some accepted ones. Letter case does not count.
func among(id string, accept []string) bool {
	return slices.ContainsFunc(accept, func(other string) bool { return strings.EqualFold(id, other) })
}
