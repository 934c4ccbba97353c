package metastore

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
)

const (
	// maxLocation keeps a location within what an index entry holds.
	maxLocation = 2000
	// Spark keeps the real location of a data-source table in this serde parameter.
	serdePathKey = "path"
)

// Qualify checks a location that a client sent, and returns the spelling to store. A relative one lands in base.
func (s *Store) Qualify(location, base string) (string, error) {
	qualified, err := s.Files.Qualify(location, base)
	if err != nil {
		return "", fault.Refused.Errorf("%w", err)
	}
	if len(qualified) > maxLocation {
		return "", fault.Refused.Errorf("location %.80q... is longer than %d bytes", qualified, maxLocation)
	}
	return qualified, nil
}

// Key returns a location's key in the index of locations and in claims.
func (s *Store) Key(location string) string { return s.Files.Key(location) + "/" }

// MakeDirectories makes what is missing of these directories, for the caller. A file may stand in for one.
func (s *Store) MakeDirectories(ctx context.Context, locations ...string) ([]warehouse.Found, error) {
	return s.Files.MkdirEach(ctx, locations, auth.CallerOf(ctx).User)
}

// SerdePath returns where Spark believes the table to be, if it has said.
func SerdePath(t *hms.Table) string { return t.Sd.SerdeInfo.Parameters[serdePathKey] }

// indexDatabase is for one that is stored, and not dropped. It may not know its id yet.
func (s *Store) indexDatabase(tx *pg.Tx, d *Database) {
	var keys []string
	for _, location := range d.Locations() {
		keys = append(keys, s.Key(location))
	}
	const sql = `INSERT INTO locations (key, database_id)
		SELECT unnest($1::text[]), (SELECT id FROM databases WHERE catalog = $2 AND name = $3 AND trash_id IS NULL)`
	tx.Queue(sql, keys, d.GetCatalogName(), d.Name)
	intent.Use(tx, keys...)
}

func unindexDatabase(tx *pg.Tx, d *Database) {
	tx.Queue(`DELETE FROM locations WHERE table_id = 0 AND database_id = $1`, d.ID)
}

func (s *Store) indexTable(tx *pg.Tx, t *Table) {
	var keys []string
	for _, base := range t.Layout.Bases {
		keys = append(keys, s.Key(base))
	}
	if path, err := s.Qualify(SerdePath(t.Table), ""); err == nil && path != t.Location() { // other providers keep anything there
		keys = append(keys, s.Key(path))
	}
	tx.Queue(`INSERT INTO locations (key, table_id, is_base) SELECT unnest($1::text[]), $2, $3`, pg.Column[string](keys), t.GetID(), t.Partitioned())
	intent.Use(tx, keys...)
}

func unindexTable(tx *pg.Tx, t *Table) { unindexPartitions(tx, t, []string{""}) }

func (s *Store) indexPartitions(tx *pg.Tx, t *Table, rows []partitions.Row) {
	var keys, names pg.Column[string]
	for _, row := range rows {
		if row.Custom() {
			keys, names = append(keys, s.Key(t.Layout.LocationOf(row))), append(names, row.Name)
		}
	}
	if len(keys) > 0 {
		tx.Queue(`INSERT INTO locations (key, partition, table_id) SELECT unnest($1::text[]), unnest($2::text[]), $3`, keys, names, t.GetID())
		intent.Use(tx, keys...)
	}
}

const unindexSQL = `DELETE FROM locations WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM (SELECT unnest($2::text[]) AS wanted) given,
	LATERAL (SELECT ctid FROM locations WHERE table_id = $1 AND database_id = 0 AND partition = wanted OFFSET 0) found))`

func unindexPartitions(tx *pg.Tx, t *Table, names []string) {
	if len(names) > 0 {
		tx.Queue(unindexSQL, t.GetID(), pg.Column[string](names))
	}
}

// customPartitions returns the keys of a table's partitions that are not in their default place, by name: either those beneath
// the table's directory or the others.
func (s *Store) customPartitions(ctx context.Context, q pg.Querier, t *Table, beneath bool) (map[string]string, error) {
	if t.untied {
		return nil, nil
	}
	const sql = `SELECT partition, key FROM locations WHERE table_id = $1 AND database_id = 0 AND partition > '' AND starts_with(key, $2) = $3`
	rows, err := q.Query(ctx, sql, t.GetID(), s.Key(t.Location()), beneath)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	var name, key string
	_, err = pgx.ForEachRow(rows, []any{&name, &key}, func() error {
		keys[name] = key
		return nil
	})
	return keys, err
}

// followMove updates the custom partitions beneath a table's directory, which has moved.
func (s *Store) followMove(ctx context.Context, tx *pg.Tx, old *Table, movedTo string) error {
	if !old.Partitioned() {
		return nil
	}
	keys, err := s.customPartitions(ctx, tx, old, true)
	if err != nil || len(keys) == 0 {
		return err
	}
	rows, err := partitions.Select(ctx, tx, old.Layout, partitions.Stored(slices.Collect(maps.Keys(keys))))
	if err != nil {
		return err
	}
	from := s.Key(old.Location())
	var respelled []partitions.Row
	for _, row := range rows {
		if row.Base == 0 { // spelled otherwise than the table, so not stored relative to it
			row.Path = strings.TrimSuffix(movedTo+"/"+keys[row.Name][len(from):], "/")
			respelled = append(respelled, row)
		}
	}
	partitions.Update(tx, old.Layout, respelled)
	tx.Queue(`UPDATE locations SET key = $3 || substr(key, length($2) + 1)
		WHERE table_id = $1 AND database_id = 0 AND partition > '' AND starts_with(key, $2)`, old.GetID(), from, s.Key(movedTo))
	return nil
}

// StrayPartitions returns the partitions that do not lie beneath the table's directory.
func (s *Store) StrayPartitions(ctx context.Context, q pg.Querier, t *Table) ([]partitions.Row, error) {
	if !t.Partitioned() {
		return nil, nil
	}
	keys, err := s.customPartitions(ctx, q, t, false)
	if err != nil || len(keys) == 0 && len(t.Layout.Bases) < 2 {
		return nil, err
	}
	chosen := partitions.Stored(slices.Collect(maps.Keys(keys)))
	if len(t.Layout.Bases) > 1 { // those in their default place under an earlier base are not in the index
		chosen = partitions.All()
	}
	rows, err := partitions.Select(ctx, q, t.Layout, chosen)
	current := t.Layout.DefaultPlace().Base
	return slices.DeleteFunc(rows, func(r partitions.Row) bool {
		return r.Base == current && !r.Custom() || r.Custom() && keys[r.Name] == ""
	}), err
}
