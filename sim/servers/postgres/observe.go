package postgres

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// prepareCatalogue lists each column of the clients' tables, and whether it is part of the table's key:
// the primary key, or else the oldest unique one. It takes no lock on them. Oids below 16384 are initdb's.
const prepareCatalogue = `PREPARE catalogue AS
	SELECT c.oid, n.nspname, c.relname, ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid), a.attname,
		a.attnum = ANY (SELECT unnest(indkey) FROM (
			SELECT indkey FROM pg_index WHERE indrelid = c.oid AND indisunique AND indpred IS NULL AND indexprs IS NULL
			ORDER BY indisprimary DESC, indexrelid LIMIT 1) AS best)
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
	WHERE c.oid >= 16384 AND c.relkind = 'r' AND c.relpersistence <> 't' AND a.attnum > 0 AND NOT a.attisdropped
	ORDER BY c.oid, a.attnum`

// An observer reads the locks each time, and the rows only when a transaction that wrote has ended.
type observer struct {
	superuser
	// snapshot says which transactions had ended when relations was read, and rowsSnapshot when every table was.
	snapshot, rowsSnapshot string
	relations              []*relation
	tables                 sqltext.Tables // by oid
	// scopes has, for each advisory lock of the last reading, whether it ends with its transaction.
	scopes map[advisoryID]bool
}

// A relation is one of the clients' tables.
type relation struct {
	oid, schema, name string
	indexes           []string // their oids
	columns           []string
	key               []int
}

func observe(conn io.ReadWriter) (sqlserver.Observer, error) {
	s, err := logIn(conn)
	if err != nil {
		return nil, err
	}
	_, err = s.query("SET search_path = pg_catalog;" + prepareCatalogue + ";" + prepareLocks)
	return &observer{superuser: s}, err
}

// Read implements sqlserver.Observer.
func (o *observer) Read() (state sqlserver.State, err error) {
	results, err := o.query("EXECUTE locks; SELECT pg_current_snapshot()")
	if err != nil {
		return state, err
	}
	locks, snapshot := parseLocks(results[0]), results[1][0][0].Text
	if snapshot != o.snapshot {
		if err := o.readCatalogue(); err != nil {
			return state, err
		}
		o.snapshot = snapshot
	}
	if snapshot != o.rowsSnapshot {
		if err := o.readRows(locks); err != nil {
			return state, err
		}
	}
	advisory, err := o.advisoryLocks(locks)
	return sqlserver.State{Tables: o.tables, Locks: append(advisory, o.rowLocks(locks)...)}, err
}

func (o *observer) readCatalogue() error {
	results, err := o.query("EXECUTE catalogue")
	if err != nil {
		return err
	}
	o.relations = nil
	r := &relation{}
	for _, row := range results[0] {
		if row[0].Text != r.oid {
			r = &relation{oid: row[0].Text, schema: row[1].Text, name: row[2].Text, indexes: strings.Split(strings.Trim(row[3].Text, "{}"), ",")}
			o.relations = append(o.relations, r)
		}
		if row[5].Text == "t" {
			r.key = append(r.key, len(r.columns))
		}
		r.columns = append(r.columns, row[4].Text)
	}
	return nil
}

// readRows reads each table that it can without waiting. The others keep the rows that they had.
func (o *observer) readRows(locks []lock) error {
	tables := sqltext.Tables{}
	var readable []*relation
	var selects []string
	o.rowsSnapshot = o.snapshot
	for _, r := range o.relations {
		if slices.ContainsFunc(locks, r.isShutBy) {
			tables.Keep(r.oid, o.tables)
			o.rowsSnapshot = ""
		} else {
			readable, selects = append(readable, r), append(selects, r.selectRows())
		}
	}
	o.tables = tables
	if len(readable) == 0 {
		return nil
	}
	results, err := o.query(strings.Join(selects, ";"))
	if err != nil {
		return err
	}
	for i, r := range readable {
		table := &sqltext.Table{Name: r.name, Columns: r.columns, Key: r.key}
		hasTwin := slices.ContainsFunc(o.relations, func(other *relation) bool { return other != r && other.name == r.name })
		if hasTwin {
			table.Schema = r.schema
		}
		for _, row := range results[i] {
			table.Add(row[1:], fmt.Sprintf("DELETE FROM ONLY %s WHERE %s", r.qualified(), row[0].Text))
		}
		tables[r.oid] = table
	}
	return nil
}

// isShutBy reports whether a reader of r would wait for l, or queue behind it.
func (r *relation) isShutBy(l lock) bool {
	isOurs := l.relation == r.oid || slices.Contains(r.indexes, l.relation)
	return l.kind == "relation" && l.mode == "AccessExclusiveLock" && isOurs
}

func (r *relation) qualified() string {
	return sqltext.Quote(r.schema, `"`) + "." + sqltext.Quote(r.name, `"`)
}

// selectRows selects, for each row, the condition that finds it again and then its columns.
func (r *relation) selectRows() string {
	key := []string{"ctid"}
	if len(r.key) > 0 {
		key = nil
	}
	for _, i := range r.key {
		key = append(key, sqltext.Quote(r.columns[i], `"`))
	}
	var conditions []string
	for _, column := range key {
		conditions = append(conditions, fmt.Sprintf("%s || quote_nullable(t.%s)", sqltext.Quote(column+" IS NOT DISTINCT FROM ", "'"), column))
	}
	return fmt.Sprintf("SELECT %s, t.* FROM ONLY %s t ORDER BY t.%s LIMIT %d",
		strings.Join(conditions, " || ' AND ' || "), r.qualified(), strings.Join(key, ", t."), sqltext.MaxRows)
}
