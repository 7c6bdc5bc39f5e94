package matrix

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// A Column is the kinds of fault that one search may mix.
type Column struct {
	Name string `json:"name"`
	// Kinds is empty, and not nil, for no faults.
	Kinds []schedule.Kind `json:"faults"`
}

func newColumn(kinds ...schedule.Kind) Column {
	if len(kinds) == 0 {
		return Column{"none", schedule.Distinct(nil)}
	}
	return Column{text.Join(kinds, "+"), kinds}
}

// DefaultFaults is the list that gives the default columns.
const DefaultFaults = "none,client,reject,compact,jump"

// ParseColumns reads a list in which commas part columns and + joins the kinds of
// one. Alone, "client" is a column for each of its kinds, and "all" is one for
// none and one for each kind.
func ParseColumns(list string) ([]Column, error) {
	var columns []Column
	add := func(kinds ...schedule.Kind) {
		c := newColumn(kinds...)
		if !slices.ContainsFunc(columns, func(other Column) bool { return other.Name == c.Name }) {
			columns = append(columns, c)
		}
	}
	for item := range strings.SplitSeq(list, ",") {
		kinds, err := schedule.ParseKinds(item)
		if err != nil {
			return nil, err
		}
		if len(kinds) < 2 || strings.Contains(item, "+") {
			add(kinds...)
			continue
		}
		if len(kinds) == len(schedule.Kinds()) {
			add()
		}
		for _, kind := range kinds {
			add(kind)
		}
	}
	return columns, nil
}
