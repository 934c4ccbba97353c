package pg

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	commitPatience  = 2 * time.Second
	maxAttempts     = 10
	rollbackTimeout = 5 * time.Second
)

// Tx is a transaction. It is not safe for concurrent use.
type Tx struct {
	conn   *pgx.Conn
	queued *pgx.Batch
	// unread is the results of what Start has sent.
	unread pgx.BatchResults
}

// InTx runs work in a read-committed transaction and commits if it returns nil. After a deadlock or a serialization failure
// work runs again, so it must have no effect outside the database.
func (db *DB) InTx(ctx context.Context, work func(*Tx) error) error {
	return db.retry(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED", work)
}

// InSnapshot runs reads that all see the database as of one instant.
func (db *DB) InSnapshot(ctx context.Context, work func(*Tx) error) error {
	return db.retry(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work)
}

func (db *DB) retry(ctx context.Context, begin string, work func(*Tx) error) error {
	for attempt := 1; ; attempt++ {
		err := db.attempt(ctx, begin, work)
		if outwait(err) {
			continue
		} else if attempt >= maxAttempts || !lostRace(err) {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt) * time.Millisecond))
	}
}

func (db *DB) attempt(ctx context.Context, begin string, work func(*Tx) error) error {
	pooled, err := db.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release() // closes a connection that is still in a transaction, as after a panic
	tx := &Tx{conn: pooled.Conn(), queued: &pgx.Batch{}}
	tx.Queue(begin)
	if err = work(tx); err == nil {
		tx.queued.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
			if tag.String() == "ROLLBACK" {
				return pgx.ErrTxCommitRollback
			}
			return nil
		})
		err = tx.commit(ctx)
	}
	_ = tx.collect() // work has failed already
	if tx.conn.PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
		defer cancel()
		_, _ = tx.conn.Exec(ctx, "ROLLBACK") // on failure, Release closes the connection
	}
	return err
}

func lostRace(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (failure.Code == "40001" || failure.Code == "40P01")
}

// commit waits a while for its answer even if ctx ends, so that a cancelled caller is not told of a failure that did commit.
func (tx *Tx) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(commitPatience, giveUp) })()
	return tx.Flush(patient)
}

// Queue holds a statement back, to be sent with the next one or with the commit. Its error surfaces there, and its arguments
// must stay unchanged until then.
func (tx *Tx) Queue(sql string, args ...any) {
	tx.queue(sql, args)
}

func (tx *Tx) queue(sql string, args []any) *pgx.QueuedQuery {
	sql, args = bind(sql, args)
	return tx.queued.Queue(sql, args...)
}

// QueueRow is Queue for a statement of one row, which is scanned into dest when it is sent. A missing row is an error. Call
// Flush before acting on dest: a failed scan does not stop a commit that was sent along with it.
func (tx *Tx) QueueRow(dest []any, sql string, args ...any) {
	tx.queue(sql, args).QueryRow(func(row pgx.Row) error { return row.Scan(dest...) })
}

// QueueRows is QueueRow for a statement of any number of rows, which it passes to read.
func (tx *Tx) QueueRows(read func(pgx.Rows) error, sql string, args ...any) {
	tx.queue(sql, args).Query(read)
}

// Require is Queue for a statement that calls the SQL function require. If that fails, so does the transaction, with unmet.
func (tx *Tx) Require(unmet error, sql string, args ...any) {
	tx.queue(sql, args).Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "MS002" {
			return unmet
		}
		return err
	}
}

// Flush sends the queued statements.
func (tx *Tx) Flush(ctx context.Context) error {
	if err := tx.Start(ctx); err != nil {
		return err
	}
	return tx.collect()
}

// Start is Flush without the wait, so that the caller can prepare more while the statements run. Their error surfaces when the
// next are sent.
func (tx *Tx) Start(ctx context.Context) error {
	err := tx.collect()
	if err == nil && tx.queued.Len() > 0 {
		tx.unread = tx.send(ctx)
	}
	return err
}

func (tx *Tx) collect() error {
	if tx.unread == nil {
		return nil
	}
	results := tx.unread
	tx.unread = nil
	return results.Close()
}

func (tx *Tx) send(ctx context.Context) pgx.BatchResults {
	batch := tx.queued
	tx.queued = &pgx.Batch{}
	return tx.conn.SendBatch(ctx, batch)
}

// Exec sends the queued statements and this one.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	tx.queue(sql, args).Exec(func(result pgconn.CommandTag) error {
		tag = result
		return nil
	})
	err = tx.Flush(ctx)
	return tag, err
}

// QueryRow sends the queued statements and this one when the row is scanned.
func (tx *Tx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return firstRow(ctx, tx, sql, args)
}

func firstRow(ctx context.Context, q Querier, sql string, args []any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		rows, err := q.Query(ctx, sql, args...)
		if err != nil {
			return err
		}
		_, err = pgx.CollectOneRow(rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(dest...) })
		return err
	})
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// Query sends the queued statements and this one. Unlike pgx's own, it returns no rows along with an error.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := tx.collect(); err != nil {
		return nil, err
	}
	earlier := tx.queued.QueuedQueries
	tx.Queue(sql, args...)
	results := tx.send(ctx)
	for _, statement := range earlier {
		var err error
		if statement.Fn != nil {
			err = statement.Fn(results)
		} else {
			_, err = results.Exec()
		}
		if err != nil {
			_ = results.Close() // reports the same error
			return nil, err
		}
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return &batchRows{Rows: rows, results: results}, nil
}

// CopyFrom sends the queued statements, then rows in bulk.
func (tx *Tx) CopyFrom(ctx context.Context, table string, columns []string, rows pgx.CopyFromSource) (int64, error) {
	if err := tx.Flush(ctx); err != nil {
		return 0, err
	}
	return tx.conn.CopyFrom(ctx, pgx.Identifier{table}, columns, rows)
}

// batchRows frees the connection when the last result of a batch has been read.
type batchRows struct {
	pgx.Rows
	results  pgx.BatchResults
	closeErr error
}

func (r *batchRows) Next() bool {
	if r.Rows.Next() {
		return true
	}
	r.Close()
	return false
}

func (r *batchRows) Close() {
	r.Rows.Close()
	if r.results != nil {
		r.closeErr, r.results = r.results.Close(), nil
	}
}

func (r *batchRows) Err() error {
	if err := r.Rows.Err(); err != nil {
		return err
	}
	return r.closeErr
}
