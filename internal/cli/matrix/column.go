package matrix

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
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

// DefaultFaults returns the list that gives the default columns of some rows.
func DefaultFaults(rows []search.Protocol) string {
	list := "none,client,reject,compact,jump"
	for _, kind := range []schedule.Kind{schedule.Evict, schedule.Failover} {
		if triedByDefault(rows, kind) {
			list += "," + string(kind)
		}
	}
	return list
}

// triedByDefault reports whether the default search of any of the rows has a kind of fault.
func triedByDefault(rows []search.Protocol, kind schedule.Kind) bool {
	return slices.ContainsFunc(rows, func(p search.Protocol) bool {
		space, _ := search.Space(p, search.Plan{})
		return slices.Contains(space.Kinds, kind)
	})
}

// ParseColumns reads a list in which commas part columns and + joins the kinds of
// one. Alone, "client" is a column for each of its kinds, and "all" is one for
// none and one for each kind, though for evict only if a server of the rows evicts.
func ParseColumns(list string, rows []search.Protocol) ([]Column, error) {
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
			if kind != schedule.Evict || triedByDefault(rows, kind) {
				add(kind)
			}
		}
	}
	return columns, nil
}
