package sqltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/trace"
)

// A Statement is the SQL of one request, which may be several statements. It is read once,
// however often it is run.
type Statement struct {
	dialect Dialect
	text    string // one line, with no comment, of at most trace.MaxText characters
	kind    trace.Kind
	verb    string
	tables  []string
	locks   []lockCall
}

// maxNamed is the most tables, and the most locks, that a statement's keys name.
const maxNamed = 32

// kinds has the kinds of statement, from the least telling to the most.
var kinds = []trace.Kind{trace.Heartbeat, trace.Handshake, trace.Query, trace.Commit, trace.Command}

// Parse reads any text. A request of several statements takes its kind and its verb from
// the first of the most telling kind. A request of none is a ping.
func (d Dialect) Parse(sql string) *Statement {
	tokens := d.tokens(sql)
	s := &Statement{dialect: d, text: cutMiddle(join(tokens), trace.MaxText), kind: trace.Heartbeat, verb: "PING"}
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t token) bool { return t.upper == ";" })
		if end < 0 {
			end = len(tokens)
		}
		s.add(tokens[:end])
		tokens = tokens[min(end+1, len(tokens)):]
	}
	if s.kind == trace.Heartbeat {
		s.text = "ping"
	}
	return s
}

// join writes tokens as one line, and hides the password of an account that they make or change.
func join(tokens []token) string {
	var line strings.Builder
	for i, t := range tokens {
		if t.spaced && i > 0 {
			line.WriteByte(' ')
		}
		identifiedBy := at(tokens, i-2).upper == "IDENTIFIED"
		if t.kind == stringLiteral && (identifiedBy || at(tokens, i-1).upper == "PASSWORD") {
			t.text = "'…'"
		}
		line.WriteString(t.text)
	}
	return trace.OneLine(line.String())
}

// add takes in the request's next statement.
func (s *Statement) add(tokens []token) {
	start := slices.IndexFunc(tokens, func(t token) bool { return t.upper != "(" })
	if start < 0 {
		return
	}
	tokens = tokens[start:]
	tables, locks := s.dialect.tablesIn(tokens), s.dialect.locksIn(tokens)
	kind, verb := kindOf(tokens, len(tables) > 0), "SQL"
	if tokens[0].kind == word {
		verb = cutMiddle(tokens[0].upper, trace.MaxWord)
	}
	if len(locks) > 0 {
		kind, verb = trace.Command, locks[0].function
	}
	if slices.Index(kinds, kind) > slices.Index(kinds, s.kind) {
		s.kind, s.verb = kind, verb
	}
	s.tables = append(s.tables, tables[:min(len(tables), maxNamed-len(s.tables))]...)
	s.locks = append(s.locks, locks[:min(len(locks), maxNamed-len(s.locks))]...)
}

// kindOf returns the kind of one statement that calls no lock function.
func kindOf(tokens []token, hasTable bool) trace.Kind {
	first, second := tokens[0], at(tokens, 1)
	toSavepoint := second.upper == "TO" || at(tokens, 2).upper == "TO"
	switch {
	case first.upper == "BEGIN" && second.among("IMMEDIATE EXCLUSIVE NOT"): // SQLite's locks, and MariaDB's BEGIN NOT ATOMIC
		return trace.Command
	case first.upper == "SET" && second.upper == "STATEMENT":
		return trace.Command
	case first.among("BEGIN START SET RESET SAVEPOINT USE PREPARE DEALLOCATE"):
		return trace.Handshake
	case first.among("COMMIT END ROLLBACK ABORT") && !toSavepoint:
		return trace.Commit
	case first.among("SHOW DESCRIBE DESC PRAGMA LISTEN UNLISTEN NOTIFY FETCH MOVE CLOSE"):
		return trace.Query
	case !first.among("SELECT WITH VALUES TABLE EXPLAIN DECLARE"), writes(tokens):
		return trace.Command
	case !hasTable && callsRoutine(tokens):
		return trace.Command
	}
	return trace.Query
}

// writes reports whether a query writes or locks rows.
func writes(tokens []token) bool {
	for i, t := range tokens {
		isFunction := at(tokens, i+1).upper == "("
		shares := t.upper == "SHARE" && at(tokens, i-1).among("FOR KEY IN")
		changes := t.among("INSERT UPDATE DELETE MERGE INTO") && !isFunction
		if shares || changes {
			return true
		}
	}
	return false
}

// harmless has the keywords that a bracket may follow, and the built-in functions that are often selected alone.
const harmless = `SELECT VALUES AS AND OR NOT IN IS FROM WHERE WHEN THEN ELSE EXISTS ANY ALL CAST CONVERT COALESCE IF IFNULL NULLIF
	EXTRACT ROUND FLOOR CONCAT MD5 SHA1 SHA2 CRC32 HASHTEXT HASHTEXTEXTENDED RANDOM RAND UUID GEN_RANDOM_UUID NEXTVAL CURRVAL LASTVAL
	NOW SYSDATE CLOCK_TIMESTAMP STATEMENT_TIMESTAMP CURRENT_TIMESTAMP UTC_TIMESTAMP UNIX_TIMESTAMP TIMESTAMPDIFF UNIXEPOCH DATETIME
	STRFTIME JULIANDAY VERSION SQLITE_VERSION DATABASE CURRENT_DATABASE CURRENT_SCHEMA CURRENT_SETTING SET_CONFIG TO_REGCLASS
	CONNECTION_ID PG_BACKEND_PID TXID_CURRENT PG_CURRENT_XACT_ID LAST_INSERT_ID LAST_INSERT_ROWID CHANGES ROW_COUNT
	IS_FREE_LOCK IS_USED_LOCK SLEEP PG_SLEEP PG_NOTIFY PG_IS_IN_RECOVERY`

// callsRoutine reports whether a query calls a function that may be the client's own, and so may write.
func callsRoutine(tokens []token) bool {
	for i, t := range tokens {
		if t.isName() && at(tokens, i+1).upper == "(" && !t.among(harmless) {
			return true
		}
	}
	return false
}

// Line is the request that runs s with some arguments. However long s is, they are not cut off.
func (s *Statement) Line(args []Argument) trace.Line {
	list := s.dialect.argumentList(args)
	line := trace.Line{Text: cutMiddle(s.text, trace.MaxText-length(list)) + list, Kind: s.kind, Verb: s.verb}
	for _, table := range s.tables {
		line.Keys = append(line.Keys, table, table+"("+trace.Prefix)
	}
	if s.dialect == SQLite && len(s.tables) > 0 {
		line.Keys = append(line.Keys, OpenTransaction) // its lock is on every table
	}
	for _, call := range s.locks {
		line.Keys = append(line.Keys, s.dialect.lockKey(call, args))
	}
	slices.Sort(line.Keys)
	line.Keys = slices.Compact(line.Keys)
	return line
}

// Prepare is the request that only prepares s.
func (s *Statement) Prepare() trace.Line {
	const prepare = "prepare "
	return trace.Line{Text: prepare + cutMiddle(s.text, trace.MaxText-len(prepare)), Kind: trace.Handshake, Verb: "PREPARE"}
}

// Unknown stands for a prepared statement whose text was not seen, and which may do anything.
func (d Dialect) Unknown(name string) *Statement {
	return &Statement{dialect: d, text: "execute " + trace.Word(cmp.Or(name, "unnamed")), kind: trace.Command, verb: "EXECUTE"}
}
