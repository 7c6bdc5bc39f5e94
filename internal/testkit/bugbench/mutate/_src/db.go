package family

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
)

// splitExec is db.ExecContext, except that it sends a statement that has been cut as two: a count
// of rows, which takes the last of the arguments, and then the write if there are any rows.
func splitExec(db *sql.DB) func(context.Context, string, ...any) (sql.Result, error) {
	return func(ctx context.Context, statement string, args ...any) (sql.Result, error) {
		count, write, isCut := strings.Cut(statement, "\x00")
		if !isCut {
			return db.ExecContext(ctx, statement, args...)
		}
		var rows int
		err := db.QueryRowContext(ctx, count, args[len(args)-strings.Count(count, "?"):]...).Scan(&rows)
		if err != nil || rows == 0 {
			return driver.RowsAffected(0), err
		}
		return db.ExecContext(ctx, write, args...)
	}
}
