package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"regexp"
)

// maxPrepared bounds the statements that a connection keeps, for a lock that writes its values into their text.
const maxPrepared = 64

// keepable matches a statement that does nothing until it is run. A pragma may act as it is prepared.
var keepable = regexp.MustCompile(`^(?i)\s*(SELECT|INSERT|UPDATE|DELETE)\b`)

// A preparing connection keeps its statements prepared. SQLite prepares one again if the schema has changed.
type preparing struct {
	connection
	prepared map[string]preparedStatement
}

type preparedStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// find returns the statement, or nil if it is not one to keep.
func (p *preparing) find(sql string) (preparedStatement, error) {
	kept := p.prepared[sql]
	if kept != nil || len(p.prepared) == maxPrepared || !keepable.MatchString(sql) {
		return kept, nil
	}
	statement, err := p.Prepare(sql)
	if err != nil {
		return nil, err
	}
	p.prepared[sql] = statement.(preparedStatement)
	return p.prepared[sql], nil
}

func (p *preparing) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := p.find(sql)
	switch {
	case err != nil:
		return nil, err
	case statement == nil:
		return p.connection.ExecContext(ctx, sql, args)
	}
	return statement.ExecContext(ctx, args)
}

func (p *preparing) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := p.find(sql)
	switch {
	case err != nil:
		return nil, err
	case statement == nil:
		return p.connection.QueryContext(ctx, sql, args)
	}
	return statement.QueryContext(ctx, args)
}

func (p *preparing) Close() (err error) {
	for _, statement := range p.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, p.connection.Close())
}
