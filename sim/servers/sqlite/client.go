package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"io"
	"net"
)

// A client is one database/sql connection. Like a network driver, it gives up
// its connection when a context ends mid-statement, and the statement may still run.
type client struct {
	wire    net.Conn
	replies *json.Decoder
	broken  bool
}

func newClient(wire net.Conn) *client { return &client{wire: wire, replies: json.NewDecoder(wire)} }

func (c *client) call(ctx context.Context, req request, args []driver.NamedValue) (reply, error) {
	if c.broken {
		return reply{}, driver.ErrBadConn
	}
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	for _, arg := range args {
		v, err := encode(arg.Value)
		if err != nil {
			return reply{}, err
		}
		v.Name = arg.Name
		req.Args = append(req.Args, v)
	}
	if err := json.NewEncoder(c.wire).Encode(req); err != nil {
		// Nothing was sent, so database/sql may try another connection.
		c.broken = true
		return reply{}, driver.ErrBadConn
	}
	stop := context.AfterFunc(ctx, func() { _ = c.wire.Close() })
	var r reply
	err := c.replies.Decode(&r)
	closedByContext := !stop()
	c.broken = closedByContext || err != nil
	if err != nil {
		return reply{}, cmp.Or(ctx.Err(), err)
	}
	return r, r.err()
}

func (c *client) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	r, err := c.call(ctx, request{SQL: query}, args)
	return result{r.LastID, r.Affected}, err
}

func (c *client) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	r, err := c.call(ctx, request{SQL: query, Rows: true}, args)
	return &rows{r.Columns, r.Rows}, err
}

func (c *client) Ping(ctx context.Context) error {
	_, err := c.call(ctx, request{SQL: pingSQL}, nil)
	return err
}

// BeginTx ignores the options, since every SQLite transaction is serializable.
func (c *client) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	_, err := c.call(ctx, request{SQL: "BEGIN"}, nil)
	return transaction{c, ctx}, err
}

func (c *client) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *client) Prepare(query string) (driver.Stmt, error) { return statement{c, query}, nil }

func (c *client) IsValid() bool { return !c.broken }

func (c *client) Close() error {
	c.broken = true
	_ = c.wire.Close() // a context that ended may have closed it already
	return nil
}

type transaction struct {
	client *client
	ctx    context.Context
}

func (t transaction) Commit() error   { return t.end(request{SQL: "COMMIT", Commit: true}) }
func (t transaction) Rollback() error { return t.end(request{SQL: "ROLLBACK"}) }

func (t transaction) end(req request) error {
	_, err := t.client.call(t.ctx, req, nil)
	if err != nil && t.ctx.Err() != nil {
		// The server rolls back when the connection goes.
		_ = t.client.Close()
	}
	return err
}

// A statement is sent whole each time that it runs.
type statement struct {
	client *client
	query  string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.client.ExecContext(ctx, s.query, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.client.QueryContext(ctx, s.query, args)
}

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func numbered(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

type result struct{ lastID, affected int64 }

func (r result) LastInsertId() (int64, error) { return r.lastID, nil }
func (r result) RowsAffected() (int64, error) { return r.affected, nil }

type rows struct {
	columns []string
	left    [][]value
}

func (r *rows) Columns() []string { return r.columns }
func (r *rows) Close() error      { return nil }

func (r *rows) Next(dest []driver.Value) (err error) {
	if len(r.left) == 0 {
		return io.EOF
	}
	for i, v := range r.left[0] {
		dest[i], err = v.decode()
		if err != nil {
			return err
		}
	}
	r.left = r.left[1:]
	return nil
}
