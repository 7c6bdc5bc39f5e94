package sqlite

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeptStatementAnswersAsANewOneDoes(t *testing.T) {
	const read, write = "SELECT * FROM t", "INSERT INTO t (a) VALUES (1)"
	// The other connection runs those that begin with a dash.
	script := []string{
		read, "CREATE TABLE t (a UNIQUE)", read, write, write, read,
		"-ALTER TABLE t ADD COLUMN b", read, "-DELETE FROM t",
		"-BEGIN IMMEDIATE", write, read, "-COMMIT", write, "DELETE FROM t",
		"PRAGMA query_only = 1", write, "PRAGMA query_only = 0", write, "PRAGMA query_only = 1", write, "PRAGMA query_only = 0",
		"-DROP TABLE t", read, write, "-CREATE TABLE t (c, a)", write, read, "DELETE FROM t; " + write, "DELETE FROM t; " + write, read,
	}
	for i := range maxPrepared + 1 {
		script = append(script, fmt.Sprint("SELECT ", i))
	}
	answers := func(wrap func(connection) connection) (lines []string) {
		system, err := newFileSystem(time.Now)
		require.NoError(t, err)
		defer system.close()
		own, err := system.open()
		require.NoError(t, err)
		own = wrap(own)
		defer own.Close()
		other, err := system.open()
		require.NoError(t, err)
		defer other.Close()
		for _, sql := range script {
			if sql[0] == '-' {
				require.NoError(t, execute(other, sql[1:]), sql)
				continue
			}
			r, err := run(own, request{SQL: sql, Rows: sql[0] == 'S'})
			lines = append(lines, fmt.Sprint(sql, r, err))
		}
		return lines
	}
	kept := map[string]preparedStatement{}
	assert.Equal(t, answers(func(c connection) connection { return c }), answers(func(c connection) connection { return &preparing{c, kept} }))
	assert.Len(t, kept, maxPrepared)
}
