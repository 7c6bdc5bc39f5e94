package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// An inspection is what has been read of the database, on the connection that keeps it open.
type inspection struct {
	tables sqltext.Tables // by name
	// version is SQLite's data_version when tables was read. It changes when another connection commits.
	version string
	// deletes has the operator's statements that have yet to run, since a client had the database locked.
	deletes []string
}

// Inspect implements driver.Inspector. While a transaction writes, nobody else can read or commit, so the rows are as they were.
func (s *server) Inspect() ([]driver.Member, error) {
	if s.keepOpen == nil {
		return []driver.Member{{Role: trace.Down}}, nil
	}
	s.runDeletes()
	if err := s.readTables(); err != nil && !isBusy(err) {
		return nil, err
	}
	var entries []driver.Entry
	for _, row := range s.inspection.tables.Entries() {
		entries = append(entries, driver.Entry{Entry: row})
	}
	for _, c := range s.sessions {
		lock := trace.Entry{Kind: sqltext.RowLockKind, Name: sqltext.OpenTransaction, Transaction: true}
		switch transactionState(c.db.connection) {
		case sqlite3.SQLITE_TXN_READ:
			lock.Value = "reading"
		case sqlite3.SQLITE_TXN_WRITE:
			lock.Value = "writing"
		default:
			continue
		}
		entries = append(entries, driver.Entry{Entry: lock, Client: c.client})
	}
	return []driver.Member{{Decides: true, Entries: entries}}, nil
}

// Remove implements driver.Inspector. If a client has the database locked, the row goes when it no longer has.
func (s *server) Remove(row trace.Entry) error {
	statement, err := s.inspection.tables.Delete(row)
	if err != nil {
		return err
	}
	s.inspection.deletes = append(s.inspection.deletes, statement)
	s.runDeletes()
	return nil
}

// runDeletes gives up a statement that fails for any reason but a lock, as a trigger may have it.
func (s *server) runDeletes() {
	s.inspection.deletes = slices.DeleteFunc(s.inspection.deletes, func(statement string) bool {
		_, err := run(s.keepOpen, request{SQL: statement})
		s.inspection.version = ""
		return !isBusy(err)
	})
}

func isBusy(err error) bool {
	const primaryCode = 0xff
	coded, ok := errors.AsType[*sqlite.Error](err)
	return ok && coded.Code()&primaryCode == sqlite3.SQLITE_BUSY
}

func (s *server) readTables() error {
	version, err := s.selectValues("PRAGMA data_version")
	if err != nil || version[0][0].Text == s.inspection.version {
		return err
	}
	names, err := s.selectValues(`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'`)
	if err != nil {
		return err
	}
	tables := sqltext.Tables{}
	for _, row := range names {
		tables[row[0].Text], err = s.readTable(row[0].Text)
		if err != nil {
			return err
		}
	}
	s.inspection.tables, s.inspection.version = tables, version[0][0].Text
	return nil
}

// selectColumns lists a table's columns, and whether each is in the primary key and in the oldest unique key.
const selectColumns = `SELECT name, pk > 0, name IN (SELECT name FROM pragma_index_info((
		SELECT name FROM pragma_index_list(%[1]s) WHERE "unique" AND NOT partial ORDER BY seq DESC LIMIT 1)))
	FROM pragma_table_info(%[1]s) ORDER BY cid`

func (s *server) readTable(name string) (*sqltext.Table, error) {
	columns, err := s.selectValues(fmt.Sprintf(selectColumns, sqltext.Quote(name, "'")))
	if err != nil {
		return nil, err
	}
	table := &sqltext.Table{Name: sqltext.SQLite.TableName(name)}
	var unique []int
	var selected, conditions []string
	for i, c := range columns {
		quoted := sqltext.Quote(c[0].Text, `"`)
		// The plus keeps the driver from parsing a column that was declared as a time.
		table.Columns, selected = append(table.Columns, c[0].Text), append(selected, "+"+quoted)
		if c[1].Text == "1" {
			table.Key = append(table.Key, i)
			conditions = append(conditions, fmt.Sprintf("%s || quote(%s)", sqltext.Quote(quoted+" IS ", "'"), quoted))
		}
		if c[2].Text == "1" {
			unique = append(unique, i)
		}
	}
	if table.Key == nil {
		table.Key, conditions = unique, []string{"'_rowid_ = ' || _rowid_"}
	}
	quoted := sqltext.Quote(name, `"`)
	rows, err := s.selectValues(fmt.Sprintf("SELECT %s, %s FROM %s LIMIT %d",
		strings.Join(conditions, " || ' AND ' || "), strings.Join(selected, ", "), quoted, sqltext.MaxRows))
	for _, row := range rows {
		table.Add(row[1:], fmt.Sprintf("DELETE FROM %s WHERE %s", quoted, row[0].Text))
	}
	return table, err
}

func (s *server) selectValues(sql string) (rows [][]sqltext.Value, err error) {
	r, err := query(s.keepOpen, sql, nil)
	if err != nil {
		return nil, err
	}
	return r.shownRows()
}
