package metastore

import (
	"context"

	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/warehouse/intent"
)

const refuseSQL = `SELECT refuse_write(r) FROM read_only r WHERE key = $1`

// CheckWritable refuses a database whose files belong to another metastore. Locking its name does so too: this is for work that
// would touch files before it locks.
func CheckWritable(ctx context.Context, q pg.Querier, name DatabaseName) error {
	_, err := q.Exec(ctx, refuseSQL, name.Lock())
	return intent.RefusedIfReadOnly(err)
}

// RequireWritable is CheckWritable for a transaction that locks no name. Run it with Journal.InTx.
func RequireWritable(tx *pg.Tx, name DatabaseName) { tx.Queue(refuseSQL, name.Lock()) }
