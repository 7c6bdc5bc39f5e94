package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// A sighting is what the server shows of its locks at one time.
type sighting struct {
	held         []metadataLock
	pending      []metadataLock // which only MySQL shows
	noPlugin     bool           // so held is empty, whatever is locked
	waits        []wait
	transactions []transaction
}

// A metadataLock is a named lock, or a table's. A transaction has one on each table that it has used.
type metadataLock struct {
	session          int64
	kind, mode, name string
}

func (l metadataLock) isOnTable() bool { return l.kind == "Table metadata lock" }

// A wait is a session that is blocked.
type wait struct {
	session int64
	state   string
	// line is its statement, whose keys name what it may be waiting for.
	line trace.Line
}

// The states of a session that waits for a lock which is not InnoDB's.
const (
	awaitsNamedLock  = "User lock"
	awaitsTable      = "Waiting for table metadata lock"
	awaitsEngineLock = "Waiting for table level lock"
)

// A transaction is one of InnoDB's that has locked or written a row, or waits to.
type transaction struct {
	session int64
	awaited string // the table, if it waits
}

func parseID(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

func parseMetadataLocks(r result) (held, pending []metadataLock) {
	for _, row := range r.rows {
		l := metadataLock{session: parseID(row[0].Text), kind: row[1].Text, mode: row[2].Text, name: row[3].Text}
		if row[4].Text == "GRANTED" {
			held = append(held, l)
		} else {
			pending = append(pending, l)
		}
	}
	return held, pending
}

func parseWaits(processes result) (waits []wait) {
	const id, state, statement = 0, 6, 7
	for _, row := range processes.rows {
		if slices.Contains([]string{awaitsNamedLock, awaitsTable, awaitsEngineLock}, row[state].Text) {
			waits = append(waits, wait{parseID(row[id].Text), row[state].Text, sqltext.MySQL.Parse(row[statement].Text).Line(nil)})
		}
	}
	return waits
}

var (
	sessionPattern = regexp.MustCompile(`\n\w+ thread id (\d+),`)
	lockingPattern = regexp.MustCompile(`[1-9]\d* row lock\(s\)|undo log entries|\nLOCK WAIT`)
	awaitedPattern = regexp.MustCompile("LOCK TO BE GRANTED:\n.* table `[^`]*`\\.`([^`]*)`")
)

// parseTransactions reads InnoDB's status. Its tables in information_schema
// would not do, since they are refreshed only once in 0.1 s of simulated time.
func parseTransactions(status result) (transactions []transaction) {
	if len(status.rows) == 0 {
		return nil
	}
	_, list, _ := strings.Cut(status.rows[0][2].Text, "LIST OF TRANSACTIONS FOR EACH SESSION:")
	for part := range strings.SplitSeq(list, "\n---TRANSACTION ") {
		session := sessionPattern.FindStringSubmatchIndex(part)
		if session == nil || !lockingPattern.MatchString(part[:session[0]]) {
			continue
		}
		t := transaction{session: parseID(part[session[2]:session[3]])}
		awaited := awaitedPattern.FindStringSubmatch(part)
		if awaited != nil {
			t.awaited = awaited[1]
		}
		transactions = append(transactions, t)
	}
	return transactions
}

// mayBeWriting reports whether a session may be in the middle of writing a table.
func (s sighting) mayBeWriting(table string) bool {
	return s.noPlugin || slices.ContainsFunc(s.held, func(l metadataLock) bool {
		return l.isOnTable() && l.name == table && l.mode != "MDL_SHARED_READ"
	})
}

// shutsOutReaders reports whether a lock on a table, or a request for one, would have a reader wait.
func (s sighting) shutsOutReaders(table string) bool {
	return slices.ContainsFunc(slices.Concat(s.held, s.pending), func(l metadataLock) bool {
		isExclusive := l.mode == "MDL_EXCLUSIVE" || l.mode == "MDL_SHARED_NO_READ_WRITE"
		return l.isOnTable() && l.name == table && isExclusive
	})
}

// namedLocks returns the named locks and their waiters. MariaDB does not say which lock a session
// waits for, so it is shown once its statement can mean only one of those that others hold.
func (o *observer) namedLocks(s sighting) (entries []sqlserver.Lock) {
	for _, l := range s.held {
		if l.kind == "User lock" {
			entries = sqlserver.PutLock(entries, l.session, trace.Entry{Kind: sqltext.NamedLockKind, Name: sqltext.NamedLockName(l.name)})
		}
	}
	held, awaited := slices.Clone(entries), map[int64]string{}
	for _, w := range s.waits {
		var names []string
		for _, l := range held {
			if w.state == awaitsNamedLock && l.SessionID != w.session && w.line.Names(&l.Entry) {
				names = append(names, l.Name)
			}
		}
		if slices.Contains(names, o.awaited[w.session]) {
			names = []string{o.awaited[w.session]}
		}
		for _, l := range s.pending {
			if l.session == w.session && l.kind == "User lock" {
				names = []string{sqltext.NamedLockName(l.name)}
			}
		}
		if len(names) == 1 {
			awaited[w.session] = names[0]
			entries = sqlserver.PutLock(entries, w.session, trace.Entry{Kind: sqltext.NamedLockKind, Name: names[0], Waiting: true})
		}
	}
	o.awaited = awaited
	return entries
}

// rowLocks returns an entry for each table in which a session has locked something, or waits to.
func (s sighting) rowLocks() (entries []sqlserver.Lock) {
	put := func(session int64, e trace.Entry) {
		e.Kind = sqltext.RowLockKind
		entries = sqlserver.PutLock(entries, session, e)
	}
	for _, l := range s.held {
		e := trace.Entry{Name: l.name, Value: strings.TrimPrefix(l.mode, "MDL_") + " on the table"}
		e.Transaction = l.mode == "MDL_SHARED_READ" || l.mode == "MDL_SHARED_WRITE" // the others are LOCK TABLES' and DDL's
		isAwaited := slices.ContainsFunc(s.waits, func(w wait) bool { return w.session != l.session && w.isFor(l.name) })
		matters := isAwaited || !e.Transaction
		if l.isOnTable() && matters {
			put(l.session, e)
		}
	}
	for _, t := range s.transactions {
		for _, name := range s.tablesLocked(t.session) {
			put(t.session, trace.Entry{Name: name, Transaction: true})
		}
		if t.awaited != "" {
			put(t.session, trace.Entry{Name: t.awaited, Transaction: true, Waiting: true})
		}
	}
	for _, w := range s.waits {
		for _, l := range s.held {
			if l.isOnTable() && l.session != w.session && w.isFor(l.name) {
				put(w.session, trace.Entry{Name: l.name, Transaction: true, Waiting: true})
			}
		}
	}
	return entries
}

// isFor reports whether w may be a wait for a whole table.
func (w wait) isFor(table string) bool {
	return w.state != awaitsNamedLock && slices.Contains(w.line.Keys, table)
}

// tablesLocked returns the tables that a session has set out to write, or else those that it has read.
func (s sighting) tablesLocked(session int64) []string {
	var written, read []string
	for _, l := range s.held {
		switch {
		case l.session != session || !l.isOnTable():
		case l.mode == "MDL_SHARED_READ":
			read = append(read, l.name)
		default:
			written = append(written, l.name)
		}
	}
	switch {
	case written != nil:
		return written
	case read != nil:
		return read
	}
	return []string{sqltext.OpenTransaction}
}
