package metastore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/thrift/hms"
)

// The sources of a materialized view are rows of their own, so that they follow renames and can be counted on.

// takeSources returns the tables that a view's creation metadata names, and leaves the rest of it in a form to store.
func takeSources(view *hms.Table) []*hms.SourceTable {
	if view.CreationMetadata == nil {
		return nil
	}
	built := *view.CreationMetadata
	sources := built.SourceTables
	if sources == nil { // from Hive 3
		for _, used := range built.TablesUsed {
			database, table, _ := strings.Cut(used, ".")
			sources = append(sources, &hms.SourceTable{Table: &hms.Table{DbName: database, TableName: table}})
		}
	}
	built.SourceTables, built.TablesUsed, built.MaterializationTime = nil, nil, new(time.Now().UnixMilli())
	view.CreationMetadata = &built
	return sources
}

func storeSources(ctx context.Context, tx *pg.Tx, view *Table, sources []*hms.SourceTable) error {
	for _, source := range sources {
		t, err := ShareTable(ctx, tx, NewTableName(view.Name.Catalog, source.Table.DbName, source.Table.TableName))
		if err != nil {
			return fault.Recast(err, fault.NotFound, fault.InvalidObject)
		}
		tx.Queue(`INSERT INTO view_sources VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			view.GetID(), t.GetID(), source.InsertedCount, source.UpdatedCount, source.DeletedCount)
	}
	return nil
}

// RecordRebuild replaces the creation metadata of a materialized view.
func (s *Store) RecordRebuild(ctx context.Context, name TableName, built *hms.CreationMetadata) error {
	return s.Journal.InTx(ctx, func(tx *pg.Tx) error {
		view, err := LockTable(ctx, tx, name)
		if err != nil {
			return err
		}
		next, err := view.Copy()
		if err != nil {
			return err
		}
		next.CreationMetadata = built
		sources := takeSources(next)
		view.CreationMetadata = next.CreationMetadata // as a replacement keeps the old one
		if _, err := s.ReplaceTable(ctx, tx, view, next, Replacement{}); err != nil {
			return err
		}
		tx.Queue(`DELETE FROM view_sources WHERE view_id = $1`, view.GetID())
		return storeSources(ctx, tx, view, sources)
	})
}

// DescribeSources completes the creation metadata of a materialized view. It does nothing for another table.
func (s *Store) DescribeSources(ctx context.Context, view *Table) error {
	built := view.CreationMetadata
	if built == nil {
		return nil
	}
	const sql = `SELECT found.*, inserted, updated, deleted FROM view_sources,
		LATERAL (SELECT ` + tableColumns + ` FROM tables WHERE id = table_id AND trash_id IS NULL LIMIT 1) found WHERE view_id = $1`
	rows, err := s.DB.Query(ctx, sql, view.GetID())
	if err != nil {
		return err
	}
	built.CatName, built.DbName, built.TblName = view.Name.Catalog, view.Name.Database, view.Name.Table
	built.SourceTables, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*hms.SourceTable, error) {
		source := &hms.SourceTable{}
		t, err := scanTable(row, &source.InsertedCount, &source.UpdatedCount, &source.DeletedCount)
		if err == nil {
			source.Table, built.TablesUsed = t.Table, append(built.TablesUsed, t.DbName+"."+t.TableName)
		}
		return source, err
	})
	return err
}

// CheckNoViewsOf refuses to drop tables that a materialized view reads, unless it is among them. Hive would answer queries from it.
func CheckNoViewsOf(ctx context.Context, q pg.Querier, dropped []*Table) error {
	if !slices.ContainsFunc(dropped, func(t *Table) bool { return !t.untied }) {
		return nil
	}
	ids := make([]int64, len(dropped))
	for i, t := range dropped {
		ids[i] = t.GetID()
	}
	const sql = `SELECT found.name FROM view_sources, LATERAL (SELECT database || '.' || name AS name FROM tables
		WHERE id = view_id AND trash_id IS NULL LIMIT 1) found WHERE table_id = ANY($1) AND view_id <> ALL($1)`
	views, err := pg.Collect[string](ctx, q, sql, ids)
	if len(views) > 0 {
		return fault.Refused.Errorf("Cannot drop table as it is used in the following materialized views %v", slices.Compact(slices.Sorted(slices.Values(views))))
	}
	return err
}

// CountSourceChanges adds to the rows that have changed in a table since each materialized view of it was built.
func (s *Store) CountSourceChanges(ctx context.Context, tableID, inserted, updated, deleted int64) error {
	const sql = `UPDATE view_sources SET inserted = inserted + $2, updated = updated + $3, deleted = deleted + $4 WHERE table_id = $1`
	_, err := s.DB.Exec(ctx, sql, tableID, inserted, updated, deleted)
	return err
}
