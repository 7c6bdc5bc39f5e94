package mysql

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// An observer reads the locks and the names of the tables in one round trip, and the rows in another.
// A third comes between them while a session has a table in use.
type observer struct {
	superuser
	flavour flavour
	tables  sqltext.Tables // by name
	// awaited has the named lock that each session was last seen to wait for.
	awaited map[int64]string
}

// observe has a statement fail at once, on MariaDB, if it would wait for a lock on a table. On MySQL
// the least wait is a second, but there Read sees every lock that is in the way, granted or not.
func (f flavour) observe(conn io.ReadWriter) (sqlserver.Observer, error) {
	s, err := f.logIn(conn)
	if err != nil {
		return nil, err
	}
	results, err := s.query(append(f.superuserSession(), "SET lock_wait_timeout = 0")...)
	for _, r := range results {
		err = errors.Join(err, r.err)
	}
	return &observer{superuser: s, flavour: f}, err
}

// Read implements sqlserver.Observer. A MariaDB that lacks the plugin metadata_lock_info shows no named lock.
func (o *observer) Read() (state sqlserver.State, err error) {
	results, err := o.query(o.flavour.selectMetadataLocks, "SHOW FULL PROCESSLIST", o.flavour.selectTables)
	if err != nil {
		return state, err
	}
	if err := errors.Join(results[1].err, results[2].err); err != nil {
		return state, err
	}
	seen := sighting{noPlugin: results[0].err != nil, waits: parseWaits(results[1])}
	seen.held, seen.pending = parseMetadataLocks(results[0])
	var names []string
	tables := sqltext.Tables{}
	for _, row := range results[2].rows {
		name, kind := row[0].Text, row[1].Text
		if kind == "BASE TABLE" || kind == "SYSTEM VERSIONED" {
			names = append(names, name)
			tables.Keep(name, o.tables)
		}
	}
	o.tables = tables
	if seen.noPlugin || slices.ContainsFunc(seen.held, metadataLock.isOnTable) {
		results, err = o.query("SHOW ENGINE INNODB STATUS", selectInnoDBTables)
		if err != nil {
			return state, err
		}
		seen.transactions = parseTransactions(results[0])
		// An engine such as MyISAM would have us wait for a writer, on simulated time.
		names = slices.DeleteFunc(names, func(name string) bool {
			isInnoDB := slices.ContainsFunc(results[1].rows, func(row []sqltext.Value) bool { return row[0].Text == name })
			mayBeWritten := !isInnoDB && seen.mayBeWriting(name)
			return mayBeWritten || seen.shutsOutReaders(name)
		})
	}
	return sqlserver.State{Tables: tables, Locks: append(o.namedLocks(seen), seen.rowLocks()...)}, o.readRows(names)
}

const selectInnoDBTables = `SELECT table_name FROM information_schema.tables WHERE table_schema = '` + database + `' AND engine = 'InnoDB'`

// readRows reads the named tables. One that is locked keeps the rows that it had.
func (o *observer) readRows(names []string) error {
	if len(names) == 0 {
		return nil
	}
	var statements []string
	for _, name := range names {
		statements = append(statements, fmt.Sprintf("SELECT * FROM %s LIMIT %d", sqltext.Quote(name, "`"), sqltext.MaxRows))
	}
	results, err := o.query(statements...)
	for i, r := range results {
		if r.err == nil {
			o.tables[names[i]] = tableOf(names[i], r)
		}
	}
	return err
}

func tableOf(name string, r result) *sqltext.Table {
	table := &sqltext.Table{Name: name}
	for i, c := range r.columns {
		table.Columns = append(table.Columns, c.name)
		if c.primary {
			table.Key = append(table.Key, i)
		}
	}
	unique := slices.IndexFunc(r.columns, func(c column) bool { return c.unique })
	if table.Key == nil && unique >= 0 {
		table.Key = []int{unique}
	}
	for _, row := range r.rows {
		var conditions []string
		for i, c := range r.columns {
			if table.Key == nil || slices.Contains(table.Key, i) {
				conditions = append(conditions, c.equals(row[i]))
			}
		}
		table.Add(row, fmt.Sprintf("DELETE FROM %s WHERE %s LIMIT 1", sqltext.Quote(name, "`"), strings.Join(conditions, " AND ")))
	}
	return table
}

// equals is the condition that c has the value v.
func (c column) equals(v sqltext.Value) string {
	name := sqltext.Quote(c.name, "`")
	switch {
	case c.kind == typeFloat && v != sqltext.Null: // its text is rounded
		return fmt.Sprintf("CONCAT(%s) = '%s'", name, v.Text)
	case !v.Quoted:
		return name + " <=> " + v.Text
	case c.binary:
		return fmt.Sprintf("%s = _binary x'%x'", name, v.Text)
	}
	return fmt.Sprintf("%s = _utf8mb4 x'%x'", name, v.Text)
}
