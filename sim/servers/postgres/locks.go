package postgres

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// prepareLocks lists the other sessions' locks. An advisory lock's key is shown as two unsigned halves.
// A session between two transactions has a virtual transaction that ends in /0.
const prepareLocks = `PREPARE locks AS
	SELECT pid, locktype, mode, granted, relation, transactionid, virtualtransaction NOT LIKE '%/0',
		CASE objsubid WHEN 1 THEN (classid::int8 << 32 | objid::int8)::text ELSE classid::int4 || ',' || objid::int4 END
	FROM pg_locks WHERE pid <> pg_backend_pid() AND mode <> 'SIReadLock' AND (locktype <> 'virtualxid' OR NOT granted)
	ORDER BY granted DESC, mode DESC`

// A lock is a row of pg_locks.
type lock struct {
	pid                        int64
	kind, mode                 string
	granted, inTransaction     bool
	relation, transaction, key string
}

func parseLocks(rows result) (locks []lock) {
	for _, row := range rows {
		pid, _ := strconv.ParseInt(row[0].Text, 10, 64)
		locks = append(locks, lock{
			pid: pid, kind: row[1].Text, mode: row[2].Text, granted: row[3].Text == "t",
			relation: row[4].Text, transaction: row[5].Text, inTransaction: row[6].Text == "t", key: row[7].Text,
		})
	}
	return locks
}

type advisoryID struct {
	pid int64
	key string
}

// advisoryLocks returns an entry for each key that a session holds or waits for.
// If it holds a key and waits for more of it, or holds it in both modes, the last of those stands.
func (o *observer) advisoryLocks(locks []lock) (entries []sqlserver.Lock, err error) {
	scopes := map[advisoryID]bool{}
	for _, l := range locks {
		if l.kind != "advisory" {
			continue
		}
		id := advisoryID{l.pid, l.key}
		transactional, known := o.scopes[id]
		if !known && l.inTransaction {
			transactional, err = o.askedForTransactionLock(l.pid)
			if err != nil {
				return nil, err
			}
		}
		scopes[id] = transactional && l.inTransaction
		e := trace.Entry{Kind: sqltext.AdvisoryLockKind, Name: sqltext.AdvisoryLockName(l.key), Waiting: !l.granted, Transaction: scopes[id]}
		if l.mode == "ShareLock" {
			e.Value = "shared"
		}
		entries = sqlserver.PutLock(entries, l.pid, e)
	}
	o.scopes = scopes
	return entries, nil
}

// askedForTransactionLock goes by a session's latest statement, since pg_locks does not say when a lock will end.
func (o *observer) askedForTransactionLock(pid int64) (bool, error) {
	results, err := o.query(fmt.Sprintf("SELECT 1 FROM pg_stat_get_activity(%d) WHERE query ILIKE '%%advisory_xact_lock%%'", pid))
	return err == nil && len(results[0]) > 0, err
}

// rowLocks returns an entry for each table in which a transaction has locked something, or waits to.
func (o *observer) rowLocks(locks []lock) (entries []sqlserver.Lock) {
	put := func(pid int64, name, value string, waiting bool) {
		entries = sqlserver.PutLock(entries, pid, trace.Entry{
			Kind: sqltext.RowLockKind, Name: name, Value: value, Waiting: waiting, Transaction: true,
		})
	}
	// A transaction has an id once it has written or locked a row.
	for _, l := range locks {
		if l.kind == "transactionid" && l.granted && l.mode == "ExclusiveLock" {
			for _, name := range o.tablesWritten(locks, l.pid) {
				put(l.pid, name, "", false)
			}
		}
	}
	for _, l := range locks {
		name := o.tableName(l.relation)
		switch {
		case l.kind == "advisory":
		case l.kind == "relation" && l.granted:
			if name != sqltext.OpenTransaction && shutsOut(locks, l) {
				put(l.pid, name, strings.TrimSuffix(l.mode, "Lock")+" on the table", false)
			}
		case l.granted:
		case l.kind == "transactionid":
			put(l.pid, o.tableAwaited(locks, l), "", true)
		default:
			put(l.pid, name, "", true)
		}
	}
	return entries
}

func (l lock) isForRows() bool { return l.mode == "RowShareLock" || l.mode == "RowExclusiveLock" }

func (l lock) isOnWholeTable() bool { return l.mode != "AccessShareLock" && !l.isForRows() }

// shutsOut reports whether a lock on a table matters in itself: it is not one that
// every statement takes, or it is one that another session may be waiting for.
func shutsOut(locks []lock, held lock) bool {
	if held.isOnWholeTable() {
		return true
	}
	return slices.ContainsFunc(locks, func(l lock) bool {
		stopsWriters := held.mode == "RowExclusiveLock" && l.isOnWholeTable()
		conflicts := l.mode == "AccessExclusiveLock" || stopsWriters
		return l.kind == "relation" && l.relation == held.relation && !l.granted && l.pid != held.pid && conflicts
	})
}

// tableName is sqltext.OpenTransaction for an oid that is not that of a committed table.
func (o *observer) tableName(oid string) string {
	i := slices.IndexFunc(o.relations, func(r *relation) bool { return r.oid == oid })
	if i < 0 {
		return sqltext.OpenTransaction
	}
	return o.relations[i].name
}

// tablesWritten returns, in order, the tables whose rows a transaction has set out to write or lock. If it has
// no lock on any known table, but has made or dropped something, that is sqltext.OpenTransaction alone.
func (o *observer) tablesWritten(locks []lock, pid int64) (names []string) {
	hasTable, hasOther := false, false
	for _, l := range locks {
		name := o.tableName(l.relation)
		switch {
		case l.pid != pid || l.mode == "AccessShareLock":
		case name == sqltext.OpenTransaction:
			hasOther = hasOther || l.mode == "AccessExclusiveLock" // a sequence's lock is weaker, and stops nobody
		case l.isForRows():
			names, hasTable = append(names, name), true
		default:
			hasTable = true
		}
	}
	if hasOther && !hasTable {
		return []string{sqltext.OpenTransaction}
	}
	slices.Sort(names)
	return names
}

// tableAwaited returns the table of the row for which a session awaits the end of another's transaction.
// It holds that row's place, unless it is inserting. Then the table is one that both have written.
func (o *observer) tableAwaited(locks []lock, wait lock) string {
	var theirs []string
	for _, l := range locks {
		if l.kind == "tuple" && l.pid == wait.pid {
			return o.tableName(l.relation)
		}
		if l.kind == "transactionid" && l.granted && l.transaction == wait.transaction {
			theirs = o.tablesWritten(locks, l.pid)
		}
	}
	for _, name := range o.tablesWritten(locks, wait.pid) {
		if slices.Contains(theirs, name) {
			return name
		}
	}
	return sqltext.OpenTransaction
}
