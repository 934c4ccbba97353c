package metastore

import (
	"context"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore/events"
	"github.com/metastored/metastored/thrift/codec"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse/intent"
)

// Catalog returns a catalog.
func (s *Store) Catalog(ctx context.Context, name string) (*hms.Catalog, error) {
	return readCatalog(ctx, s.DB, NormalizeName(name))
}

func readCatalog(ctx context.Context, q pg.Querier, name string) (*hms.Catalog, error) {
	found, err := decodeRows[hms.Catalog](ctx, q, `SELECT body FROM catalogs WHERE name = $1`, name)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fault.NotFound.Errorf("catalog %s not found", name)
	}
	return found[0], nil
}

// CatalogNames returns the names of all catalogs, in order.
func (s *Store) CatalogNames(ctx context.Context) ([]string, error) {
	return pg.Collect[string](ctx, s.DB, `SELECT name FROM catalogs ORDER BY name`)
}

// CreateCatalog stores a catalog, with a default database in its directory.
func (s *Store) CreateCatalog(ctx context.Context, catalog *hms.Catalog) error {
	catalog.Name = NormalizeName(catalog.Name)
	if err := checkName("catalog", catalog.Name); err != nil {
		return err
	}
	if catalog.GetLocationUri() == "" {
		return fault.InvalidObject.Errorf("catalog %s needs a location", catalog.Name)
	}
	location, err := s.Qualify(catalog.GetLocationUri(), "")
	if err != nil {
		return err
	}
	if _, err := s.MakeDirectories(ctx, location); err != nil {
		return err
	}
	return s.insertCatalog(ctx, catalog, &hms.Database{
		LocationUri: &location, Description: new("Default database for catalog " + catalog.Name), OwnerName: new(auth.CallerOf(ctx).User),
	})
}

func (s *Store) insertCatalog(ctx context.Context, catalog *hms.Catalog, database *hms.Database) error {
	catalog.CreateTime = new(nowSeconds())
	body, err := codec.Marshal(catalog)
	if err != nil {
		return err
	}
	database.Name, database.CatalogName = DefaultDatabase, &catalog.Name
	err = s.Journal.InTx(ctx, func(tx *pg.Tx) error {
		tx.Queue(`INSERT INTO catalogs (name, body) VALUES ($1, $2)`, catalog.Name, body)
		if catalog.Name != DefaultCatalog {
			events.Record(tx, events.Event{Type: events.CreateCatalog, Catalog: catalog.Name, After: body})
		}
		return s.insertDatabase(tx, database)
	})
	if pg.Violates(err, "catalogs_pkey") {
		return fault.AlreadyExists.Errorf("catalog %s already exists", catalog.Name)
	}
	return err
}

// AlterCatalog changes the location, description and parameters that next gives.
func (s *Store) AlterCatalog(ctx context.Context, name string, next *hms.Catalog) error {
	name = NormalizeName(name)
	return s.Journal.InTx(ctx, func(tx *pg.Tx) error {
		catalog, err := LockCatalog(ctx, tx, name)
		if err != nil {
			return err
		}
		if NormalizeName(next.Name) != name {
			return fault.InvalidOperation.Errorf("catalog %s cannot be renamed", name)
		}
		before, err := codec.Marshal(catalog)
		if err != nil {
			return err
		}
		if next.GetLocationUri() != "" {
			if _, err := s.Qualify(next.GetLocationUri(), ""); err != nil {
				return err
			}
			catalog.LocationUri = next.LocationUri
		}
		if next.GetDescription() != "" {
			catalog.Description = next.Description
		}
		if next.Parameters != nil {
			catalog.Parameters = next.Parameters
		}
		after, err := codec.Marshal(catalog)
		tx.Queue(`UPDATE catalogs SET body = $2 WHERE name = $1`, name, after)
		events.Record(tx, events.Event{Type: events.AlterCatalog, Catalog: name, Before: before, After: after})
		return err
	})
}

// LockCatalog reads a catalog, and keeps databases from being created in it until tx ends.
func LockCatalog(ctx context.Context, tx *pg.Tx, name string) (*hms.Catalog, error) {
	intent.Lock(tx, nil, []string{catalogLock(name)})
	return readCatalog(ctx, tx, name)
}

// DeleteCatalog removes a locked catalog that has no databases.
func DeleteCatalog(tx *pg.Tx, catalog *hms.Catalog) error {
	body, err := codec.Marshal(catalog)
	tx.Queue(`DELETE FROM catalogs WHERE name = $1`, catalog.Name)
	events.Record(tx, events.Event{Type: events.DropCatalog, Catalog: catalog.Name, Before: body})
	return err
}
