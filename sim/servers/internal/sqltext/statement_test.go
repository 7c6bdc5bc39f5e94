package sqltext

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/trace"
)

func TestKindsVerbsAndKeys(t *testing.T) {
	args := []Argument{{Value: Bare("7")}, {Value: Quoted("jobs")}}
	for _, test := range []struct {
		dialect   Dialect
		sql, want string // the kind, the verb, and the keys but those of rows
	}{
		{PostgreSQL, ";", "heartbeat PING"},
		{PostgreSQL, "begin isolation level serializable", "handshake BEGIN"},
		{PostgreSQL, "SET lock_timeout = 1", "handshake SET"},
		{PostgreSQL, "rollback", "commit ROLLBACK"},
		{PostgreSQL, "ROLLBACK TO SAVEPOINT a", "command ROLLBACK"},
		{PostgreSQL, `/* DELETE */ (SELECT 'UPDATE x', extract(epoch FROM at) FROM Public.Locks l, "B" AS b JOIN c ON true)`, "query SELECT B c locks"},
		{PostgreSQL, "SELECT * FROM locks FOR UPDATE SKIP LOCKED", "command SELECT locks"},
		{PostgreSQL, "SELECT * FROM locks FOR KEY SHARE", "command SELECT locks"},
		{PostgreSQL, "WITH gone AS (DELETE FROM ONLY locks RETURNING 1) SELECT 1", "command WITH locks"},
		{PostgreSQL, "INSERT INTO locks(a) VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2", "command INSERT locks"},
		{PostgreSQL, "CREATE TABLE IF NOT EXISTS locks (a int)", "command CREATE locks"},
		{PostgreSQL, "SELECT now(), $a$; DELETE FROM x$a$, E'\\'; DELETE FROM y'", "query SELECT"},
		{PostgreSQL, "SELECT * FROM acquire($1)", "command SELECT"},
		{PostgreSQL, "SELECT PG_TRY_ADVISORY_XACT_LOCK($1::int, -2)", "command pg_try_advisory_xact_lock key=7,-2"},
		{PostgreSQL, "SELECT pg_advisory_unlock($1 + 1)", "command pg_advisory_unlock key=*"},
		{PostgreSQL, "SELECT pg_advisory_lock($3)", "command pg_advisory_lock key=*"},
		{MySQL, "SELECT ?, get_lock(?, 1)", "command GET_LOCK 'jobs'"},
		{MySQL, "SET @got = GET_LOCK('it''s', 1)", "command GET_LOCK 'it's'"},
		{MySQL, "DO RELEASE_LOCK(SHA2(?, 256))", "command RELEASE_LOCK '*"},
		{MySQL, "SELECT IS_USED_LOCK('a')", "query SELECT"},
		{MySQL, "SELECT * FROM `Locks` LOCK IN SHARE MODE", "command SELECT Locks"},
		{MySQL, "INSERT IGNORE locks SET a = 1 ON DUPLICATE KEY UPDATE a = 2", "command INSERT locks"},
		{MySQL, "LOCK TABLES a READ, b WRITE", "command LOCK a b"},
		{SQLite, "INSERT OR REPLACE INTO [Locks] VALUES (1)", "command INSERT locks open transaction"},
		{SQLite, "BEGIN EXCLUSIVE", "command BEGIN"},
	} {
		line := test.dialect.Parse(test.sql).Line(args)
		keys := slices.DeleteFunc(line.Keys, func(key string) bool { return strings.HasSuffix(key, "("+trace.Prefix) })
		got := strings.Join(append([]string{string(line.Kind), line.Verb}, keys...), " ")
		assert.Equal(t, test.want, strings.ReplaceAll(got, trace.Prefix, "*"), test.sql)
	}
}

func TestArgumentsAndConditionsOutliveALongStatement(t *testing.T) {
	statement := PostgreSQL.Parse("UPDATE locks SET " + strings.Repeat("é = 1, ", 500) + "a = 2 WHERE owner = $9")
	args := append(slices.Repeat([]Argument{{Value: Quoted(strings.Repeat("x", 500))}}, 8), Argument{Value: Quoted("a1f3")})
	text := statement.Line(args).Text
	assert.Equal(t, trace.MaxText, length(text))
	assert.Regexp(t, `^UPDATE locks SET .*….* WHERE owner = \$9 \[\$1 = 'x+…', .*, \$9 = 'a1f3'\]$`, text)
}

func TestAnAccountsPasswordIsHidden(t *testing.T) {
	assert.Equal(t, "ALTER ROLE a PASSWORD '…'", PostgreSQL.Parse("ALTER ROLE a PASSWORD 'secret'").Line(nil).Text)
	assert.Equal(t, "ALTER USER a IDENTIFIED BY '…'", MySQL.Parse("ALTER USER a IDENTIFIED BY 'secret'").Line(nil).Text)
}

func FuzzParse(f *testing.F) {
	f.Add(uint8(0), "WITH a AS (SELECT pg_advisory_lock($1::int, -2), $x$'$x$, E'\\'') UPDATE s.\"t\" u, v -- c")
	f.Add(uint8(1), "SELECT GET_LOCK('a', ?) FROM `t` /* c */; # d")
	f.Add(uint8(2), "DELETE FROM [t] WHERE a = :a OR b = ?2")
	f.Fuzz(func(t *testing.T, dialect uint8, sql string) {
		line := Dialect(dialect % 3).Parse(sql).Line([]Argument{{Value: Quoted(sql)}})
		assert.LessOrEqual(t, length(line.Text), trace.MaxText)
		assert.NotEmpty(t, line.Verb)
	})
}
