package matrix

import (
	"slices"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
)

var faultMeanings = map[schedule.Kind]string{
	schedule.Pause:     "a client stops for a while, as in a long garbage collection",
	schedule.Overrun:   "a healthy holder works for longer than its lease",
	schedule.Crash:     "a client stops for good",
	schedule.Skew:      "a client's wall clock steps, drifts or changes its time zone",
	schedule.Jump:      "a server's wall clock steps",
	schedule.Delay:     "a request or a reply is held up, and arrives late",
	schedule.Reset:     "a connection breaks, and may lose a request or its reply",
	schedule.Partition: "a client's link drops packets or refuses connections for a while",
	schedule.Cancel:    "the context of a client's call is cancelled",
	schedule.Reject:    "a server answers a client's requests with an error, such as busy or read-only",
	schedule.Evict:     "other tenants fill a server's memory, and it evicts keys, if its settings let it",
	schedule.Compact:   "a server discards the history that a watch starts from",
	schedule.Stall:     "a server, or a cluster's leader, stops for a while",
	schedule.Restart:   "a server is killed, and started again",
	schedule.Failover:  "a cluster loses its leader or primary",
}

var classMeanings = map[recipe.Class]string{
	recipe.Sound:   "a recipe that keeps its promises",
	recipe.Flawed:  "a recipe with one deliberate flaw",
	recipe.Library: "an unmodified library, with whatever bugs it has",
	recipe.Own:     "a lock of your own",
}

// Headings explains the words that head the columns, each once.
func (m *Matrix) Headings() (keys []Key) {
	add := func(key Key) {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, c := range m.Columns {
		if len(c.Kinds) == 0 {
			add(Key{c.Name, "no fault: the clients only contend for the lock"})
		}
		for _, kind := range c.Kinds {
			add(Key{string(kind), faultMeanings[kind]})
		}
	}
	if slices.ContainsFunc(m.Columns, func(c Column) bool { return len(c.Kinds) > 1 }) {
		add(Key{"+", "a case may mix these faults"})
	}
	return keys
}

// Classes explains the classes of the rows, each once.
func (m *Matrix) Classes() (keys []Key) {
	for _, group := range m.Groups() {
		key := Key{group.Class, group.Meaning()}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Meaning says what a row of g's class is.
func (g Group) Meaning() string { return classMeanings[recipe.Class(g.Class)] }
