package metastore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore/events"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse/intent"
)

// Table is a stored table or view. Its Sd and Parameters are never nil.
type Table struct {
	*hms.Table
	Name       TableName
	DatabaseID int64
	// Layout is what package partitions needs of the table, whether or not it is partitioned.
	Layout *partitions.Table

	body []byte
	// untied is set if the table is known to have no partition out of its default place, and no materialized view that reads it.
	untied bool
}

// Partitioned reports whether the table has partition keys.
func (t *Table) Partitioned() bool { return len(t.PartitionKeys) > 0 }

// Location returns the table's directory, or "" for a view.
func (t *Table) Location() string { return partitions.Directory(t.Table) }

const (
	tableColumns = `id, database_id, layout, bases, body`
	liveTable    = ` FROM tables WHERE catalog = $1 AND database = $2 AND name = $3 AND trash_id IS NULL`
	claimHolder  = `(SELECT intent_id FROM claims WHERE key IN ($4, $5) LIMIT 1)`
)

// tableRow is the columns of a table before they are decoded.
type tableRow struct {
	table      Table
	id, layout int64
	bases      []string
}

func (r *tableRow) columns() []any {
	return []any{&r.id, &r.table.DatabaseID, &r.layout, &r.bases, &r.table.body}
}

func (r *tableRow) decode() (*Table, error) {
	t := &r.table
	t.Table = &hms.Table{}
	if err := decodeStored(t.body, t.Table); err != nil {
		return nil, err
	}
	t.describe(r.id, r.layout, r.bases)
	return t, nil
}

func scanTable(row pgx.Row, more ...any) (*Table, error) {
	var stored tableRow
	if err := row.Scan(append(stored.columns(), more...)...); err != nil {
		return nil, err
	}
	return stored.decode()
}

// describe fills in what follows from the stored fields.
func (t *Table) describe(id, layout int64, bases []string) {
	t.ID = &id
	t.Name = TableName{DatabaseName{t.GetCatName(), t.DbName}, t.TableName}
	t.Layout = partitions.NewTable(id, layout, t.Table, bases)
}

// NoTable is the error for a table that does not exist.
func NoTable(name TableName) error {
	return fault.NotFound.Errorf("%s.%s.%s table not found", name.Catalog, name.Database, name.Table)
}

func orNoTable(err error, name TableName) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return NoTable(name)
	}
	return err
}

// Table returns a table. If its files are being moved, it waits for that to end.
func (s *Store) Table(ctx context.Context, name TableName) (*Table, error) {
	encoded, err := s.EncodedTable(ctx, name)
	if err != nil {
		return nil, err
	}
	return encoded.Decode()
}

// EncodedTable is Table without the decoding.
func (s *Store) EncodedTable(ctx context.Context, name TableName) (*EncodedTable, error) {
	const sql = `SELECT ` + tableColumns + `, ` + claimHolder + liveTable
	var holder *intent.ID
	e := &EncodedTable{}
	err := s.DB.QueryRow(ctx, sql, name.Catalog, name.Database, name.Table, name.Lock(), name.DatabaseName.Lock()).Scan(append(e.row.columns(), &holder)...)
	if err == nil && holder != nil {
		if err = s.Journal.Await(ctx, *holder); err == nil {
			err = s.DB.QueryRow(ctx, `SELECT `+tableColumns+liveTable, name.Catalog, name.Database, name.Table).Scan(e.row.columns()...)
		}
	}
	if err == nil {
		err = checkPinned(ctx, name, e.row.id)
	}
	return e, orNoTable(err, name)
}

// ReadTable returns a table without waiting or locking.
func ReadTable(ctx context.Context, q pg.Querier, name TableName) (*Table, error) {
	t, err := scanTable(q.QueryRow(ctx, `SELECT `+tableColumns+liveTable, name.Catalog, name.Database, name.Table))
	return pinnedTable(ctx, name, t, err)
}

// ReadTableToMove is ReadTable for a drop or a rename that holds the lock. It mostly spares them the search for what is tied to it.
func ReadTableToMove(ctx context.Context, tx *pg.Tx, name TableName) (*Table, error) {
	const sql = `SELECT ` + tableColumns + `, NOT EXISTS (SELECT FROM view_sources WHERE table_id = tables.id OFFSET 0)
		AND NOT EXISTS (SELECT FROM locations WHERE table_id = tables.id AND database_id = 0 AND partition > '' OFFSET 0)` + liveTable
	var untied bool
	t, err := scanTable(tx.QueryRow(ctx, sql, name.Catalog, name.Database, name.Table), &untied)
	if err == nil {
		t.untied = untied
	}
	return pinnedTable(ctx, name, t, err)
}

// TableByID returns a table that has not been dropped, or nil.
func TableByID(ctx context.Context, q pg.Querier, id int64) (*Table, error) {
	t, err := scanTable(q.QueryRow(ctx, `SELECT `+tableColumns+` FROM tables WHERE id = $1 AND trash_id IS NULL`, id))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return t, err
}

// ShareTable reads a table, and keeps it from being altered or dropped, and its partitions from being dropped, until tx ends.
// Run the transaction with Journal.InTx.
func ShareTable(ctx context.Context, tx *pg.Tx, name TableName) (*Table, error) {
	shareTableName(tx, name)
	return ReadTable(ctx, tx, name)
}

func shareTableName(tx *pg.Tx, name TableName) {
	intent.Lock(tx, []string{name.DatabaseName.Lock(), name.Lock()}, nil)
}

// LockTable reads a table, and keeps all others from changing it or its partitions until tx ends. It locks the other names too,
// whether or not they exist. Run the transaction with Journal.InTx.
func LockTable(ctx context.Context, tx *pg.Tx, name TableName, others ...TableName) (*Table, error) {
	LockTableNames(tx, append([]TableName{name}, others...)...)
	return ReadTable(ctx, tx, name)
}

// LockTableNames is LockTable without the read.
func LockTableNames(tx *pg.Tx, names ...TableName) {
	databases, tables := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		databases[i], tables[i] = name.DatabaseName.Lock(), name.Lock()
	}
	intent.Lock(tx, databases, tables)
}

// Claim holds a locked table for an intent.
func (t *Table) Claim(hold *intent.Hold) { hold.Names(t.Name.Lock()) }

// Record logs an event about the table.
func (t *Table) Record(tx *pg.Tx, e events.Event) {
	e.Catalog, e.Database, e.Table, e.TableID = t.Name.Catalog, t.Name.Database, t.Name.Table, t.GetID()
	events.Record(tx, e)
}

// recordPartitions logs a change of partitions.
func (t *Table) recordPartitions(tx *pg.Tx, kind events.Type, rows ...[]partitions.Row) {
	var detail []byte
	for _, some := range rows {
		detail = t.Layout.Pack(detail, some)
	}
	e := events.Event{Type: kind, Detail: detail}
	if kind == events.AlterPartition {
		e.Span = len(rows[0])
	}
	t.Record(tx, e)
}
