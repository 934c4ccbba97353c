package metastore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore/events"
	"github.com/metastored/metastored/thrift/codec"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// PrepareDatabase checks a new database and fills in what d leaves out. It changes nothing.
func (s *Store) PrepareDatabase(ctx context.Context, d *hms.Database) error {
	name := NewDatabaseName(d.GetCatalogName(), d.Name)
	d.Name, d.CatalogName = name.Database, &name.Catalog
	if err := checkName("database", d.Name); err != nil {
		return err
	}
	if d.GetType() == hms.DatabaseType_REMOTE {
		return fault.InvalidObject.Errorf("database %v is remote, and data connectors are not served", name)
	}
	if err := checkDatabaseNameFree(ctx, s.DB, name); err != nil {
		return err
	}
	location, err := s.defaultDatabaseLocation(ctx, s.DB, name)
	if err != nil {
		return fault.Recast(err, fault.NotFound, fault.InvalidObject)
	}
	given, managed := d.GetLocationUri(), d.GetManagedLocationUri()
	d.LocationUri, d.ManagedLocationUri = &location, nil
	if err := errors.Join(s.replaceLocation(&d.LocationUri, given), s.replaceLocation(&d.ManagedLocationUri, managed)); err != nil {
		return err
	}
	if d.OwnerName == nil {
		d.OwnerName = new(auth.CallerOf(ctx).User)
	}
	return nil
}

// CreateDatabase stores a database and makes its directories. It fills in what d leaves out.
func (s *Store) CreateDatabase(ctx context.Context, d *hms.Database) error {
	if err := s.PrepareDatabase(ctx, d); err != nil {
		return err
	}
	name := NewDatabaseName(d.GetCatalogName(), d.Name)
	if _, err := s.MakeDirectories(ctx, (&Database{Database: d}).Locations()...); err != nil {
		return err
	}
	return s.Journal.InTx(ctx, func(tx *pg.Tx) error {
		if err := lockFreeDatabaseName(ctx, tx, name); err != nil {
			return fault.Recast(err, fault.NotFound, fault.InvalidObject)
		}
		return s.insertDatabase(tx, d)
	})
}

func databaseExists(name DatabaseName) error {
	return fault.AlreadyExists.Errorf("database %v already exists", name)
}

func lockFreeDatabaseName(ctx context.Context, tx *pg.Tx, name DatabaseName) error {
	intent.Lock(tx, []string{catalogLock(name.Catalog)}, []string{name.Lock()})
	free := pg.CheckAhead(ctx, tx, func(q pg.Querier) error { return checkDatabaseNameFree(ctx, q, name) })
	if _, err := readCatalog(ctx, tx, name.Catalog); err != nil {
		return err
	}
	return free()
}

func checkDatabaseNameFree(ctx context.Context, q pg.Querier, name DatabaseName) error {
	_, err := ReadDatabase(ctx, q, name)
	if err == nil {
		return databaseExists(name)
	} else if errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

func (s *Store) defaultDatabaseLocation(ctx context.Context, q pg.Querier, name DatabaseName) (string, error) {
	root := s.Files.Root()
	if name.Catalog != DefaultCatalog {
		catalog, err := readCatalog(ctx, q, name.Catalog)
		if err != nil {
			return "", err
		}
		if root, err = s.Qualify(catalog.GetLocationUri(), ""); err != nil {
			return "", err
		}
	}
	if name.Database == DefaultDatabase {
		return root, nil
	}
	// Engines work this path out too, and spell the name as it is.
	return warehouse.Join(root, strings.ReplaceAll(name.Database, "/", directoryName("/"))+".db"), nil
}

// replaceLocation qualifies given and stores it in field, unless it is empty.
func (s *Store) replaceLocation(field **string, given string) error {
	if given == "" {
		return nil
	}
	location, err := s.Qualify(given, s.Files.Root())
	*field = &location
	return err
}

func (s *Store) insertDatabase(tx *pg.Tx, d *hms.Database) (err error) {
	d.CreateTime, d.Type, d.Privileges = new(nowSeconds()), new(hms.DatabaseType_NATIVE), nil
	if d.OwnerType == nil {
		d.OwnerType = new(hms.PrincipalType_USER)
	}
	stored := &Database{Database: d}
	if stored.body, err = codec.Marshal(d); err != nil {
		return err
	}
	stored.insert(tx)
	s.indexDatabase(tx, stored)
	if stored.FullName() != (DatabaseName{DefaultCatalog, DefaultDatabase}) {
		stored.record(tx, events.CreateDatabase, nil, stored.body)
	}
	return nil
}

func (d *Database) insert(tx *pg.Tx) {
	tx.Queue(`INSERT INTO databases (catalog, name, body) VALUES ($1, $2, $3)`, d.GetCatalogName(), d.Name, d.body)
}

func (d *Database) record(tx *pg.Tx, kind events.Type, before, after []byte) {
	events.Record(tx, events.Event{Type: kind, Catalog: d.GetCatalogName(), Database: d.Name, Before: before, After: after})
}

// AlterDatabase takes the parameters and owner of next, and its description and locations if it gives them. No file moves.
func (s *Store) AlterDatabase(ctx context.Context, name DatabaseName, next *hms.Database) error {
	return s.Journal.InTx(ctx, func(tx *pg.Tx) error {
		d, err := LockDatabase(ctx, tx, name)
		if err != nil {
			return err
		}
		locations := d.Locations()
		d.Parameters, d.OwnerName = next.Parameters, next.OwnerName
		if next.OwnerType != nil {
			d.OwnerType = next.OwnerType
		}
		if next.GetDescription() != "" {
			d.Description = next.Description
		}
		err = errors.Join(s.replaceLocation(&d.LocationUri, next.GetLocationUri()),
			s.replaceLocation(&d.ManagedLocationUri, next.GetManagedLocationUri()))
		if err != nil {
			return err
		}
		after, err := codec.Marshal(d.Database)
		tx.Queue(`UPDATE databases SET body = $2 WHERE id = $1`, d.ID, after)
		if !slices.Equal(locations, d.Locations()) {
			unindexDatabase(tx, d)
			s.indexDatabase(tx, d)
		}
		d.record(tx, events.AlterDatabase, d.body, after)
		return err
	})
}

// TrashDatabase marks a locked database with no live tables as dropped, into the trash entry that tx added last.
func TrashDatabase(tx *pg.Tx, d *Database) {
	tx.Queue(`UPDATE databases SET trash_id = `+trash.AddedSQL+` WHERE id = $1`, d.ID)
	unindexDatabase(tx, d)
	d.record(tx, events.DropDatabase, d.body, nil)
}

// TrashedDatabase returns the database of a trash entry as it would be under a name, which must be free and is now locked.
func (s *Store) TrashedDatabase(ctx context.Context, tx *pg.Tx, entry trash.ID, as DatabaseName) (*Database, error) {
	if err := checkName("database", as.Database); err != nil {
		return nil, err
	}
	if err := lockFreeDatabaseName(ctx, tx, as); err != nil {
		return nil, err
	}
	d, err := scanDatabase(tx.QueryRow(ctx, `SELECT id, body FROM databases WHERE trash_id = $1`, entry), as)
	if err != nil {
		return nil, err
	}
	if as != d.FullName() {
		location, err := s.defaultDatabaseLocation(ctx, tx, as)
		if err != nil {
			return nil, err
		}
		d.Name, d.CatalogName, d.LocationUri, d.ManagedLocationUri = as.Database, &as.Catalog, &location, nil
		if d.body, err = codec.Marshal(d.Database); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// RestoreDatabase brings back what TrashedDatabase returned.
func (s *Store) RestoreDatabase(tx *pg.Tx, d *Database) {
	tx.Queue(`UPDATE databases SET trash_id = NULL, catalog = $2, name = $3, body = $4 WHERE id = $1`, d.ID, d.GetCatalogName(), d.Name, d.body)
	s.indexDatabase(tx, d)
	d.record(tx, events.CreateDatabase, nil, d.body)
}

// PurgeDatabase forgets the database of a trash entry.
func PurgeDatabase(tx *pg.Tx, entry trash.ID) {
	tx.Queue(`DELETE FROM databases WHERE trash_id = $1`, entry)
}
