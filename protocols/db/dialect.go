package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

// A dialect is all that the row lock needs to know of one database.
type dialect struct {
	server sim.Server
	open   func(n *sim.Node) (*sql.DB, error)
	// counter and text are column types. A counter never gives a value twice.
	counter, text string
	// now returns an expression for the wall clock, in microseconds.
	now func(n *sim.Node) string
	// numbered says that parameters are written $1, $2 and so on.
	numbered bool
	// insert completes and runs "INSERT into". It returns the new row's token,
	// or zero if the name is taken.
	insert func(ctx context.Context, db *sql.DB, into string, args ...any) (int64, error)
	// survives lists the server faults that do not cut a lease short.
	survives []sim.FaultKind
}

var sqliteDialect = dialect{
	server:   sqlite.Server(),
	open:     func(n *sim.Node) (*sql.DB, error) { return sqlite.DB(n), nil },
	counter:  "INTEGER PRIMARY KEY AUTOINCREMENT",
	text:     "TEXT",
	now:      databaseClock("CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000"),
	insert:   insertReturning,
	survives: []sim.FaultKind{sim.Stall},
}

var postgresDialect = dialect{
	server:   postgres.Server(),
	open:     openPostgres,
	counter:  "BIGINT GENERATED ALWAYS AS IDENTITY",
	text:     "TEXT",
	now:      databaseClock("CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"),
	numbered: true,
	insert:   insertReturning,
	survives: []sim.FaultKind{sim.Stall, sim.Restart},
}

var mysqlDialect = dialect{
	server:   mysql.Server(),
	open:     openMySQL,
	counter:  "BIGINT AUTO_INCREMENT PRIMARY KEY",
	text:     "VARBINARY(255)", // since text would be compared without regard to case
	now:      databaseClock("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"),
	insert:   insertIgnore,
	survives: []sim.FaultKind{sim.Stall, sim.Restart},
}

// openPostgres turns off the ping that pgx sends before it reuses a connection.
func openPostgres(n *sim.Node) (*sql.DB, error) {
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	db := stdlib.OpenDB(*postgres.Config(n), stdlib.OptionShouldPing(never))
	n.Cleanup(db.Close)
	return db, nil
}

// openMySQL has the driver send a statement and its arguments as one message.
func openMySQL(n *sim.Node) (*sql.DB, error) {
	config, err := mysqldriver.ParseDSN(mysql.DSN(n))
	if err != nil {
		return nil, err
	}
	config.InterpolateParams = true
	config.Logger = slog.NewLogLogger(n.Logger().Handler(), slog.LevelWarn)
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	n.Cleanup(db.Close)
	return db, nil
}

func databaseClock(expression string) func(*sim.Node) string {
	return func(*sim.Node) string { return expression }
}

func insertReturning(ctx context.Context, db *sql.DB, into string, args ...any) (token int64, err error) {
	err = db.QueryRowContext(ctx, "INSERT "+into+" ON CONFLICT (name) DO NOTHING RETURNING token", args...).Scan(&token)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return token, err
}

func insertIgnore(ctx context.Context, db *sql.DB, into string, args ...any) (int64, error) {
	result, err := db.ExecContext(ctx, "INSERT IGNORE "+into, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// render fills in the placeholders of one of the row lock's statements.
func (d dialect) render(n *sim.Node, statement string) string {
	for i := 1; d.numbered && strings.Contains(statement, "?"); i++ {
		statement = strings.Replace(statement, "?", fmt.Sprint("$", i), 1)
	}
	statement = strings.ReplaceAll(statement, "{counter}", d.counter)
	statement = strings.ReplaceAll(statement, "{text}", d.text)
	return strings.ReplaceAll(statement, "{now}", d.now(n))
}
