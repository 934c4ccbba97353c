package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Ahead queues the one statement that read makes, so that it shares a round trip with the next. The function that it returns gives
// read's outcome, and sends the queue if that has not happened yet. read runs twice: to name its statement, and on the answer.
func Ahead[T any](ctx context.Context, tx *Tx, read func(Querier) (T, error)) func() (T, error) {
	var value T
	outcome := errUnanswered
	_, _ = read(oneStatement(func(sql string, args []any) (pgx.Rows, error) {
		tx.QueueRows(func(rows pgx.Rows) error {
			value, outcome = read(oneStatement(func(string, []any) (pgx.Rows, error) { return rows, nil }))
			return nil
		}, sql, args...)
		return nil, errUnanswered
	}))
	return func() (T, error) {
		if errors.Is(outcome, errUnanswered) {
			if err := tx.Flush(ctx); err != nil {
				return value, err
			}
		}
		return value, outcome
	}
}

// CheckAhead is Ahead for a read that can only fail.
func CheckAhead(ctx context.Context, tx *Tx, check func(Querier) error) func() error {
	outcome := Ahead(ctx, tx, func(q Querier) (struct{}, error) { return struct{}{}, check(q) })
	return func() error {
		_, err := outcome()
		return err
	}
}

var errUnanswered = errors.New("a queued statement has had no answer")

// oneStatement is a Querier that leaves the running of a statement to its function.
type oneStatement func(sql string, args []any) (pgx.Rows, error)

func (run oneStatement) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	return run(sql, args)
}

func (run oneStatement) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return firstRow(ctx, run, sql, args)
}

func (run oneStatement) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	rows, err := run(sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	rows.Close()
	return rows.CommandTag(), rows.Err()
}
