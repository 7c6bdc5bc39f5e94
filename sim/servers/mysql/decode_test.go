package mysql_test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func TestWhatTheDriverSendsIsDecoded(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		exec := func(statement string, args ...any) func(*sql.DB) {
			return func(db *sql.DB) { _, _ = db.Exec(statement, args...) }
		}
		const types = `SELECT ?, ?, ?, ?, CAST(? AS DATETIME(1)), DATE '2036-01-02', TIME '-25:00:01', CAST(0.5 AS FLOAT), 1.25, NULL`
		long := strings.Repeat("x", 600)
		for name, test := range map[string]struct {
			options string
			run     func(*sql.DB)
			want    []string
		}{
			"prepared": {"", exec("DELETE FROM locks # ours\n\tWHERE id = ? AND owner = ?", 1, "a"), []string{
				"handshake PREPARE: prepare DELETE FROM locks WHERE id = ? AND owner = ?", "  answer: prepared",
				"command DELETE: DELETE FROM locks WHERE id = ? AND owner = ? [?1 = 1, ?2 = 'a']", "  answer: 1 row affected",
			}},
			"interpolated": {"?interpolateParams=true", exec(`UPDATE locks SET id = 2 WHERE owner = ?`, "it's"), []string{
				`command UPDATE: UPDATE locks SET id = 2 WHERE owner = 'it\'s'`, "  answer: 0 rows affected",
			}},
			"binary values": {"", exec(types, -1, uint64(1<<63), 1.5, nil, "2036-01-01 00:00:00.5"), []string{
				"handshake PREPARE: prepare " + types, "  answer: prepared",
				"query SELECT: " + types + " [?1 = -1, ?2 = 9223372036854775808, ?3 = 1.5, ?4 = NULL, ?5 = '2036-01-01 00:00:00.5']",
				"  answer: 1 row: (-1, 9223372036854775808, 1.5, NULL, '2036-01-01 00:00:00.500000', '2036-01-02', '-25:00:01', 0.5, 1.25, NULL)",
			}},
			"an argument sent ahead": {"?maxAllowedPacket=1024", exec(`INSERT INTO locks VALUES (2, ?)`, long), []string{
				"handshake PREPARE: prepare INSERT INTO locks VALUES (2, ?)", "  answer: prepared",
				"command INSERT: INSERT INTO locks VALUES (2, ?) [?1 = '" + long[:trace.MaxWord] + "…']", "  answer: 1 row affected",
			}},
			"several statements": {"?multiStatements=true", exec(`BEGIN; SELECT *, NULL FROM locks; INSERT INTO locks VALUES (1, '')`), []string{
				"command INSERT: BEGIN; SELECT *, NULL FROM locks; INSERT INTO locks VALUES (1, '')",
				"  failure: OK; 1 row: (1, 'a', NULL); ERROR 1062 (23000): Duplicate entry '1' for key " + sqltest.ByProduct(t, "'PRIMARY'", "'locks.PRIMARY'"),
			}},
			"a prepare that fails": {"", exec(`SELECT ? FROM nothing`, 1), []string{
				"handshake PREPARE: prepare SELECT ? FROM nothing", "  failure: ERROR 1146 (42S02): Table 'locksim.nothing' doesn't exist",
			}},
			"a transaction and a ping": {"", func(db *sql.DB) {
				tx, _ := db.BeginTx(context.Background(), nil)
				_, _ = tx.Rollback(), db.Ping()
			}, []string{
				"handshake START: START TRANSACTION", "  answer: OK", "commit ROLLBACK: ROLLBACK", "  answer: OK",
				"heartbeat PING: ping", "  answer: OK",
			}},
		} {
			t.Run(name, func(t *testing.T) {
				tr := oneRow.Trace(t, func(n *sim.Node) {
					db := sqltest.Open(t, n, mysql.DriverName, mysql.DSN(n)+test.options)
					test.run(db)
					require.NoError(t, db.Close())
				})
				login := []string{"handshake CONNECT: connect user=locksim database=locksim", "  answer: ready"}
				assert.Equal(t, slices.Concat(login, test.want, []string{"close: quit"}), sqltest.Messages(t, tr))
			})
		}
	})
}

// packets numbers its payloads from first.
func packets(first int, payloads ...string) (b []byte) {
	for i, payload := range payloads {
		b = append(binary.LittleEndian.AppendUint32(b, uint32(len(payload)|(first+i)<<24)), payload...)
	}
	return b
}

// Both sides ask for no EOF packets and for MariaDB's cached metadata, as later releases of the driver do.
var (
	login = [][]byte{
		nil, packets(0, "\x0a10.11\x00"+strings.Repeat("\x00", 13)+"\x00\x82\x00\x00\x00\x00\x01"+strings.Repeat("\x00", 7)+"\x10\x00\x00\x00"),
		packets(1, "\x00\x82\x00\x01"+strings.Repeat("\x00", 24)+"\x10\x00\x00\x00u\x00\x06secret"), packets(2, "\xfemysql_clear_password\x00"),
		packets(3, "secret"), packets(4, "\x00\x00\x00\x02\x00\x00\x00"),
	}
	integerColumn = "\x03def\x00\x00\x00\x01n\x00\x0c\x3f\x00\x01\x00\x00\x00\x03\x00\x00\x00\x00\x00"
	getLock       = [][]byte{
		packets(0, "\x16SELECT GET_LOCK(?, 0)"), packets(1, "\x00\x07\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00", integerColumn, integerColumn),
		packets(0, "\x17\x07\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01\xfe\x00\x04jobs"),
		packets(1, "\x01\x00", "\x00\x00\x01\x00\x00\x00", "\xfe\x00\x00\x02\x00\x00\x00"),
	}
)

func TestPacketsMayBeSplitAnywhere(t *testing.T) {
	for _, size := range []int{1, 7, 1 << 10} {
		lines := sqltest.Decode(sqltest.NewDecoder(mysql.Server()), size, slices.Concat(login, getLock)...)
		assert.Equal(t, []string{
			"handshake: connect user=u", "answer: ready", "handshake: prepare SELECT GET_LOCK(?, 0)", "answer: prepared",
			"command: SELECT GET_LOCK(?, 0) [?1 = 'jobs']", "answer: 1 row: (1)",
		}, sqltest.Texts(lines))
		assert.Equal(t, []string{"'jobs'"}, lines[4].Keys)
	}
}

func TestBadBytesAreUnreadable(t *testing.T) {
	for name, turns := range map[string][][]byte{
		"an unknown command":     {packets(0, "\x7f")},
		"an execution cut short": {getLock[0], getLock[1], packets(0, "\x17\x07\x00\x00\x00\x00")},
		"a huge string":          {getLock[0], getLock[1], packets(0, "\x17\x07\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01\xfe\x00\xfe\xff\xff\xff\xff\xff\xff\xff\x7f")},
		"an answer to nothing":   {nil, packets(1, "\x00")},
	} {
		lines := sqltest.Decode(sqltest.NewDecoder(mysql.Server()), 1<<10, slices.Concat(login, turns)...)
		assert.Equal(t, trace.UnreadableLine(turns[len(turns)-1]).Text, lines[len(lines)-1].Text, name)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(uint8(9), false, login[0], login[1], login[2], login[5])
	f.Add(uint8(255), true, getLock[0], getLock[1], getLock[2], getLock[3])
	f.Add(uint8(255), true, packets(0, "\x03SELECT 'a\\'' FROM `t`"), packets(1, "\x01\x01", integerColumn, "\x011", "\xfe\x00\x00\x0a\x00\x00\x00"),
		packets(0, "\x0e"), packets(1, "\xff\x01\x00#HY000no"))
	sqltest.FuzzDecoder(f, mysql.Server(), func() sqltest.Filter { return mysql.NewFilter() }, login...)
}
