package search

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// ID names a finding by the property that broke and the kinds of fault that it
// needs, such as "lease:delay+reset". Findings with one ID are reported once.
func ID(property checker.Property, faults []schedule.Kind) string {
	if len(faults) == 0 {
		return string(property) + ":none"
	}
	return string(property) + ":" + text.Join(schedule.Distinct(faults), "+")
}

// ParseIDs checks findings' ids as a person typed them, and spells them as ID does.
func ParseIDs(typed []string) ([]string, error) {
	var ids []string
	for _, id := range typed {
		name, list, ok := strings.Cut(id, ":")
		if !ok {
			return nil, fmt.Errorf("%q is not the id of a finding, such as lease:delay+reset", id)
		}
		property, err := text.Find("property", name, checker.Properties())
		if err != nil {
			return nil, err
		}
		kinds, err := schedule.ParseKinds(list)
		if err != nil {
			return nil, err
		}
		ids = append(ids, ID(property, kinds))
	}
	return ids, nil
}
