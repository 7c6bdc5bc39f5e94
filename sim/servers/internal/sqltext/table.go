package sqltext

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// The kinds of entry.
const (
	RowKind          = "row"
	RowLockKind      = "row lock"
	AdvisoryLockKind = "advisory lock"
	NamedLockKind    = "named lock"
)

// OpenTransaction is the Name of a row lock whose table is not known.
const OpenTransaction = "open transaction"

// MaxRows is the most rows that are read from one table.
const MaxRows = 200

// A Table is what was last read of one table.
type Table struct {
	// Name is as Dialect.TableName gives it. Schema is empty unless the name needs it to be unique.
	Name, Schema string
	Columns      []string
	// Key has the indexes of the columns that name a row. With none, all of them do.
	Key []int

	entries []trace.Entry
	deletes map[string]string // by the entry's name
}

// Add adds a row, with the statement that deletes it. Rows that would have one name are numbered.
func (t *Table) Add(row []Value, deleteIt string) {
	var key, rest []string
	for i, v := range row {
		part := t.Columns[i] + "=" + v.word()
		if len(t.Key) == 0 || slices.Contains(t.Key, i) {
			key = append(key, part)
		} else {
			rest = append(rest, part)
		}
	}
	base := t.Name + "(" + strings.Join(key, ", ") + ")"
	if t.Schema != "" {
		base += " in " + t.Schema
	}
	name := base
	for n := 2; t.deletes[name] != ""; n++ {
		name = fmt.Sprint(base, " #", n)
	}
	if t.deletes == nil {
		t.deletes = map[string]string{}
	}
	t.deletes[name] = deleteIt
	t.entries = append(t.entries, trace.Entry{Kind: RowKind, Name: name, Value: text.Shorten(strings.Join(rest, ", "), trace.MaxText)})
}

// Tables has each of a database's tables, by whatever its inspector knows it by.
type Tables map[string]*Table

// Entries returns every row, in any order.
func (tables Tables) Entries() (entries []trace.Entry) {
	for _, t := range tables {
		entries = append(entries, t.entries...)
	}
	return entries
}

// Delete returns the statement that deletes a row.
func (tables Tables) Delete(row trace.Entry) (string, error) {
	for _, t := range tables {
		if statement, ok := t.deletes[row.Name]; ok {
			return statement, nil
		}
	}
	return "", fmt.Errorf("it has no %s", row.String())
}

// Keep carries a table over from an earlier reading, for one that cannot be read now.
func (tables Tables) Keep(id string, earlier Tables) {
	if t, ok := earlier[id]; ok {
		tables[id] = t
	}
}

// Quote puts a name or a string between quotes, which it doubles within.
func Quote(s, quote string) string { return quote + strings.ReplaceAll(s, quote, quote+quote) + quote }
