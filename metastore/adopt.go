package metastore

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore/events"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/codec"
	"github.com/metastored/metastored/thrift/hms"
)

// These store objects as another metastore has them, with their times, owners and marks, in place of any of the same name. They
// make no filesystem call, and what they remove does not go to the trash.

// AdoptCatalog stores a catalog that is missing, without a database.
func AdoptCatalog(tx *pg.Tx, catalog *hms.Catalog) error {
	body, err := codec.Marshal(catalog)
	tx.Queue(`INSERT INTO catalogs (name, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, catalog.Name, body)
	return errors.Join(err, checkName("catalog", catalog.Name))
}

// AdoptDatabase stores a database whose locations are qualified.
func (s *Store) AdoptDatabase(ctx context.Context, tx *pg.Tx, next *hms.Database) (err error) {
	d := &Database{Database: next}
	if d.body, err = codec.Marshal(next); err != nil {
		return err
	}
	switch old, err := LockDatabase(ctx, tx, d.FullName()); {
	case errors.Is(err, fault.NotFound):
		if err := errors.Join(checkName("database", d.Name), lockFreeDatabaseName(ctx, tx, d.FullName())); err != nil {
			return err
		}
		d.insert(tx)
		d.record(tx, events.CreateDatabase, nil, d.body)
	case err != nil:
		return err
	default:
		d.ID = old.ID
		tx.Queue(`UPDATE databases SET body = $2 WHERE id = $1`, d.ID, d.body)
		unindexDatabase(tx, d)
		d.record(tx, events.AlterDatabase, old.body, d.body)
	}
	s.indexDatabase(tx, d)
	return nil
}

// ForgetDatabase removes a locked database that has no live tables. The default one is made anew, as clients rely on it.
func (s *Store) ForgetDatabase(ctx context.Context, tx *pg.Tx, d *Database) error {
	tx.Queue(`DELETE FROM databases WHERE id = $1`, d.ID)
	unindexDatabase(tx, d)
	if d.FullName() == (DatabaseName{DefaultCatalog, DefaultDatabase}) {
		return s.insertDatabase(tx, s.defaultDatabase())
	}
	d.record(tx, events.DropDatabase, d.body, nil)
	return nil
}

// AdoptFunction stores a function.
func AdoptFunction(ctx context.Context, tx *pg.Tx, f *hms.Function) error {
	name := NewDatabaseName(f.GetCatName(), f.DbName)
	if err := ForgetFunction(ctx, tx, name, f.FunctionName); err != nil {
		return err
	}
	d, err := ReadDatabase(ctx, tx, name)
	if err != nil {
		return err
	}
	body, err := codec.Marshal(f)
	tx.Queue(`INSERT INTO functions (database_id, name, body) VALUES ($1, $2, $3)`, d.ID, f.FunctionName, body)
	d.record(tx, events.CreateFunction, nil, body)
	return errors.Join(err, checkName("function", f.FunctionName))
}

// ForgetFunction removes a function if it exists.
func ForgetFunction(ctx context.Context, tx *pg.Tx, database DatabaseName, name string) error {
	if _, err := deleteFunction(ctx, tx, database, name); !errors.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// NormalizeAdopted checks another metastore's table and gives it the form in which it would be stored.
func NormalizeAdopted(t *hms.Table) error {
	stamp, stamped := t.Parameters[ddlTime]
	if err := normalizeTable(t); err != nil {
		return err
	}
	if t.Parameters[ddlTime] = stamp; !stamped {
		delete(t.Parameters, ddlTime)
	}
	return nil
}

// AdoptTable stores a normalized table whose location is qualified. The one it replaces keeps its partitions only if it is the same
// table, with the same keys and in the same place.
func (s *Store) AdoptTable(ctx context.Context, tx *pg.Tx, given *hms.Table) (_ *Table, err error) {
	t := &Table{Table: new(*given), Name: NewTableName(given.GetCatName(), given.DbName, given.TableName)}
	sources := takeSources(t.Table)
	if t.CreationMetadata != nil {
		t.CreationMetadata.MaterializationTime = given.CreationMetadata.MaterializationTime
	}
	if t.body, err = codec.Marshal(t.Table); err != nil {
		return nil, fault.InvalidObject.Errorf("table %v: %w", t.Name, err)
	}
	old, err := LockTable(ctx, tx, t.Name)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	if err == nil && old.CreateTime == t.CreateTime && old.Location() == t.Location() && sameNamesAndTypes(old.PartitionKeys, t.PartitionKeys) {
		t.DatabaseID = old.DatabaseID
		t.describe(old.GetID(), rand.Int64(), old.Layout.Bases)
		tx.Queue(`UPDATE tables SET type = $2, layout = $3, body = $4 WHERE id = $1`, t.GetID(), t.TableType, t.Layout.Layout, t.body)
		tx.Queue(`DELETE FROM view_sources WHERE view_id = $1`, t.GetID())
		unindexTable(tx, t)
		s.indexTable(tx, t)
		t.Record(tx, events.Event{Type: events.AlterTable, Before: old.body, After: t.body})
		return t, storeSources(ctx, tx, t, sources)
	} else if err == nil {
		ForgetTable(tx, old)
	}
	bases := []string{}
	if !IsView(t.Table) {
		bases = append(bases, t.Location())
	}
	if err := s.insertTable(ctx, tx, t, bases); err != nil {
		return nil, err
	}
	return t, storeSources(ctx, tx, t, sources)
}

// ForgetTable removes a locked table with all that belongs to it.
func ForgetTable(tx *pg.Tx, t *Table) {
	for _, rows := range []string{"partitions", "column_statistics", "locations"} {
		tx.Queue(`DELETE FROM `+rows+` WHERE table_id = $1`, t.GetID())
	}
	tx.Queue(`DELETE FROM tables WHERE id = $1`, t.GetID())
	t.Record(tx, events.Event{Type: events.DropTable, Before: t.body})
}

// ForgetPartitions removes partitions of a locked table. Unlike DeletePartitions, it leaves the statistics of the table as a whole.
func ForgetPartitions(ctx context.Context, tx *pg.Tx, t *Table, names []string) error {
	rows, err := partitions.Select(ctx, tx, t.Layout, partitions.Stored(names))
	if err == nil {
		tx.Queue(forgetStatisticsSQL, t.GetID(), partitions.IDs(rows))
		deleteRows(tx, t, rows)
	}
	return err
}

// AdoptPartitions stores partitions, whose locations are qualified, in a table that is locked or shared.
func (s *Store) AdoptPartitions(ctx context.Context, tx *pg.Tx, t *Table, given []*hms.Partition) (err error) {
	var descriptors partitions.DescriptorSet
	rows := make([]partitions.Row, len(given))
	for i, p := range given {
		row := &rows[i]
		if row.Name, err = t.Layout.NameOf(p.Values); err != nil {
			return err
		}
		if row.Descriptor, err = descriptors.Add(p.Sd); err != nil {
			return err
		}
		if p.Sd != nil {
			row.Place = t.Layout.PlaceAt(row.Name, p.Sd.GetLocation())
		}
		row.SetFields(p)
	}
	old, err := partitions.Select(ctx, tx, t.Layout, partitions.Stored(partitions.Names(rows)))
	if err != nil {
		return err
	}
	replacements := make([]partitions.Row, len(old))
	fresh := slices.DeleteFunc(rows, func(row partitions.Row) bool {
		at, found := FindRow(old, row.Name)
		if found {
			row.ID = old[at].ID
			replacements[at] = row
		}
		return found
	})
	descriptors.Store(tx)
	s.UpdatePartitions(tx, t, old, replacements)
	if len(fresh) > 0 {
		s.InsertPartitions(tx, t, fresh)
	}
	return nil
}
