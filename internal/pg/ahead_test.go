package pg_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/internal/pgtest"
)

func TestAReadAheadSeesWhatWasQueuedBeforeItAndKeepsItsOwnError(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	owner := func(q pg.Querier) (id int64, err error) {
		err = q.QueryRow(ctx, `SELECT owner FROM jobs WHERE name = $1`, "job").Scan(&id)
		return id, err
	}
	err := pgtest.New(t).InTx(ctx, func(tx *pg.Tx) error {
		missing := pg.Ahead(ctx, tx, owner)
		tx.Queue(`INSERT INTO jobs VALUES ('job', 1)`)
		first := pg.Ahead(ctx, tx, owner)
		tx.Queue(`UPDATE jobs SET owner = 2`)
		if id, err := first(); id != 1 || err != nil {
			t.Errorf("read %d, %v", id, err)
		}
		if _, err := missing(); !errors.Is(err, pgx.ErrNoRows) {
			t.Errorf("before the insert: %v", err)
		}
		tx.Queue(`INSERT INTO jobs VALUES ('job', 3)`)
		_, err := pg.Ahead(ctx, tx, owner)()
		return err
	})
	if !pg.Violates(err, "jobs_pkey") {
		t.Fatalf("after a statement that failed: %v", err)
	}
}
