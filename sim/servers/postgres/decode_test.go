package postgres_test

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

func TestWhatPgxSendsIsDecoded(t *testing.T) {
	ctx := context.Background()
	exec := func(sql string, args ...any) func(*pgx.Conn) {
		return func(c *pgx.Conn) { _, _ = c.Exec(ctx, sql, args...) }
	}
	const types = `SELECT $1::bool, $2::float8, $3::numeric, $4::timestamptz, $5::interval, $6::bytea, $7::int8[], $8::uuid, $9::text`
	const shown = `t, 1.5, 12.25, '2036-01-01 00:00:00Z', '00:00:30', x'00ff', '{1,2}', '01000000-0000-0000-0000-000000000000', NULL`
	for name, test := range map[string]struct {
		run  func(*pgx.Conn)
		want []string
	}{
		"prepared": {exec("DELETE FROM locks -- ours\n\tWHERE id = $1 AND owner = $2", 1, "a"), []string{
			"handshake PREPARE: prepare DELETE FROM locks WHERE id = $1 AND owner = $2", "  answer: prepared",
			"command DELETE: DELETE FROM locks WHERE id = $1 AND owner = $2 [$1 = 1, $2 = 'a']", "  answer: DELETE 1",
		}},
		"unprepared": {exec(`INSERT INTO locks VALUES ($1, $2) RETURNING *`, pgx.QueryExecModeExec, 2, "it's"), []string{
			"command INSERT: INSERT INTO locks VALUES ($1, $2) RETURNING * [$1 = '2', $2 = 'it''s']", "  answer: INSERT 0 1, 1 row: (2, 'it''s')",
		}},
		"binary values": {exec(types, true, 1.5, 12.25, time.Date(2036, 1, 1, 0, 0, 0, 0, time.UTC), 30*time.Second,
			[]byte{0, 255}, []int64{1, 2}, [16]byte{1}, nil), []string{
			"handshake PREPARE: prepare " + types, "  answer: prepared",
			"query SELECT: " + types + " [$1 = t, $2 = 1.5, $3 = 12.25, $4 = '2036-01-01 00:00:00Z', $5 = '00:00:30', $6 = x'00ff', " +
				"$7 = '{1,2}', $8 = '01000000-0000-0000-0000-000000000000', $9 = NULL]",
			"  answer: 1 row: (" + shown + ")",
		}},
		"numerics": {exec(`VALUES (0), (-0.00070), (120000), ($1::numeric)`, 12345.678), []string{
			"handshake PREPARE: prepare VALUES (0), (-0.00070), (120000), ($1::numeric)", "  answer: prepared",
			"query VALUES: VALUES (0), (-0.00070), (120000), ($1::numeric) [$1 = 12345.678]",
			"  answer: 4 rows: (0), (-0.00070), (120000), (12345.678)",
		}},
		"several statements": {exec(`BEGIN; SELECT * FROM locks WHERE false; UPDATE locks SET id = 1 / 0; COMMIT`), []string{
			"command UPDATE: BEGIN; SELECT * FROM locks WHERE false; UPDATE locks SET id = 1 / 0; COMMIT",
			"  failure: BEGIN; no rows; ERROR 22012: division by zero",
		}},
		"a prepare that fails": {exec(`SELECT nothing, $1`, 1), []string{
			"handshake PREPARE: prepare SELECT nothing, $1", `  failure: ERROR 42703: column "nothing" does not exist`,
		}},
		"a batch": {func(c *pgx.Conn) {
			batch := c.PgConn().StartPipeline(ctx)
			for _, sql := range []string{`SELECT generate_series(1, 7) FROM locks`, `INSERT INTO locks VALUES (1)`, `DELETE FROM locks`} {
				batch.SendQueryParams(sql, nil, nil, nil, nil)
			}
			_ = batch.Sync()
			_ = batch.Close()
		}, []string{
			"query SELECT: SELECT generate_series(1, 7) FROM locks", "command INSERT: INSERT INTO locks VALUES (1)", "command DELETE: DELETE FROM locks",
			"  answer: 7 rows: (1), (2), (3), (4), (5), …",
			`  failure: ERROR 23505: duplicate key value violates unique constraint "locks_pkey"`, "  failure: skipped after an error",
		}},
		"an unlock of nothing": {exec(`SELECT pg_advisory_unlock(1)`), []string{
			"command pg_advisory_unlock: SELECT pg_advisory_unlock(1)", "  answer: WARNING: you don't own a lock of type ExclusiveLock; 1 row: (f)",
		}},
		"a notification": {exec(`LISTEN jobs; NOTIFY jobs, 'free'`), []string{
			"query LISTEN: LISTEN jobs; NOTIFY jobs, 'free'", "  notification: NOTIFY jobs, 'free'", "  answer: LISTEN; NOTIFY",
		}},
		"a ping, a cancel and a close": {func(c *pgx.Conn) {
			_, _, _ = c.Ping(ctx), c.PgConn().CancelRequest(ctx), c.Close(ctx)
		}, []string{"heartbeat PING: ping", "  answer: OK", "handshake CANCEL: cancel another connection's statement", "close: terminate"}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := oneRow.Trace(t, func(n *sim.Node) {
				conn, err := pgx.ConnectConfig(ctx, postgres.Config(n))
				require.NoError(t, err)
				n.Cleanup(func() error { _ = conn.Close(ctx); return nil })
				test.run(conn)
			})
			login := []string{"handshake CONNECT: connect database=postgres user=locksim", "  answer: ready"}
			assert.Equal(t, append(login, test.want...), sqltest.Messages(t, tr))
		})
	}
}

func wire(messages ...pgproto3.Message) (b []byte) {
	for _, m := range messages {
		b, _ = m.Encode(b)
	}
	return b
}

var (
	ready = &pgproto3.ReadyForQuery{TxStatus: 'I'}
	login = [][]byte{
		wire(&pgproto3.SSLRequest{}), []byte("N"),
		wire(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "u"}}),
		wire(&pgproto3.AuthenticationCleartextPassword{}),
		wire(&pgproto3.PasswordMessage{Password: "secret"}), wire(&pgproto3.AuthenticationOk{}, ready),
	}
	// asLibPQ describes the statement and never the portal, and sends its arguments as text.
	asLibPQ = [][]byte{
		wire(&pgproto3.Parse{Query: "SELECT pg_try_advisory_lock($1), 7"}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Sync{}),
		wire(&pgproto3.ParseComplete{}, &pgproto3.ParameterDescription{ParameterOIDs: []uint32{pgtype.Int8OID}},
			&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{{DataTypeOID: pgtype.BoolOID}, {DataTypeOID: pgtype.Int4OID}}}, ready),
		wire(&pgproto3.Bind{Parameters: [][]byte{[]byte("4711")}, ResultFormatCodes: []int16{0, 1}}, &pgproto3.Execute{}, &pgproto3.Sync{}),
		wire(&pgproto3.BindComplete{}, &pgproto3.DataRow{Values: [][]byte{[]byte("t"), {0, 0, 0, 7}}},
			&pgproto3.CommandComplete{CommandTag: []byte("SELECT 1")}, ready),
	}
)

func TestPacketsMayBeSplitAnywhere(t *testing.T) {
	for _, size := range []int{1, 7, 1 << 10} {
		lines := sqltest.Decode(sqltest.NewDecoder(postgres.Server()), size, slices.Concat(login, asLibPQ)...)
		require.Equal(t, []string{
			"handshake: connect user=u", "answer: ready",
			"handshake: prepare SELECT pg_try_advisory_lock($1), 7", "answer: prepared",
			"command: SELECT pg_try_advisory_lock($1), 7 [$1 = 4711]", "answer: 1 row: (t, 7)",
		}, sqltest.Texts(lines))
		assert.Equal(t, []string{"key=4711"}, lines[4].Keys)
	}
}

func TestBadBytesAreUnreadable(t *testing.T) {
	for name, bad := range map[string]string{
		"a huge length": "Q\x7f\xff\xff\xff", "a length too short": "Q\x00\x00\x00\x03",
		"an unknown type": "~\x00\x00\x00\x04", "a Bind cut short": "B\x00\x00\x00\x08\x00\x00\xff\xff",
	} {
		lines := sqltest.Decode(sqltest.NewDecoder(postgres.Server()), 1<<10, append(slices.Clone(login), []byte(bad))...)
		assert.Equal(t, []trace.Line{trace.UnreadableLine([]byte(bad))}, lines[2:], name)
	}
}

func bindOf(oid uint32, value []byte) []byte {
	return wire(&pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{oid}},
		&pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{value}}, &pgproto3.Execute{})
}

func TestAnArrayIsNotGivenTheRoomThatItDeclares(t *testing.T) {
	array := slices.Concat([]byte{0, 0, 0, 1}, make([]byte, 8), bytes.Repeat([]byte{0x7f}, 8))
	lines := sqltest.Decode(sqltest.NewDecoder(postgres.Server()), 1<<10, append(slices.Clone(login), bindOf(pgtype.Int8ArrayOID, array))...)
	assert.Equal(t, "SELECT $1 [$1 = x'0000000100000000000000007f7f7f7f7f7f7f7f']", lines[2].Text)
}

func FuzzDecoder(f *testing.F) {
	f.Add(uint8(9), false, login[0], login[1], login[2], login[5])
	f.Add(uint8(255), true, asLibPQ[0], asLibPQ[1], asLibPQ[2], asLibPQ[3])
	f.Add(uint8(255), true, wire(&pgproto3.Query{String: "LOCK a, b; SELECT $x$'$x$"}), wire(&pgproto3.ErrorResponse{Code: "1"}, ready),
		wire(&pgproto3.Close{ObjectType: 'S'}), wire(&pgproto3.NotificationResponse{Channel: "c"}, &pgproto3.NoticeResponse{}))
	f.Add(uint8(255), true, bindOf(pgtype.NumericOID, []byte{0, 1, 0, 0, 0, 0, 0, 0, 0, 7}), []byte{},
		bindOf(pgtype.Int4ArrayOID, []byte{0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 23, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 4, 0, 0, 0, 7}), []byte{})
	sqltest.FuzzDecoder(f, postgres.Server(), func() sqltest.Filter { return postgres.NewFilter() }, login...)
}
