package access

import (
	"errors"
	"io/fs"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/server"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/thrift/rpc"
	"github.com/metastored/metastored/warehouse"
)

// What the arguments of several methods have in common.
type (
	namesTbl interface {
		GetDbName() string
		GetTblName() string
	}
	namesTable interface {
		GetDbName() string
		GetTableName() string
	}
	replacesTable interface {
		GetDbname() string
		GetTblName() string
		GetNewTbl() *hms.Table
	}
	dropsTable interface {
		GetDbname() string
		GetName() string
	}
	inTxn   interface{ GetTxnId() int64 }
	endsTxn interface{ GetTxnid() int64 }
)

// named judges a table whose database may be spelled "@catalog#database". A rule must read a name just as its handler does.
func named(catalog, database, table string, judge func(metastore.TableName) error) error {
	name, err := server.ParseDatabaseName(catalog, database)
	if err != nil {
		return err
	}
	return judge(name.WithTable(table))
}

// asSpelled is for the names in a table, a function or a constraint, and those of transactions, in which "@" is no marker.
var asSpelled = metastore.NewTableName

func catalogOf(subject namesTbl) string {
	if r, ok := subject.(interface{ GetCatName() string }); ok {
		return r.GetCatName()
	}
	return ""
}

func readsTbl(c *check, r namesTbl) error { return c.read(catalogOf(r), r.GetDbName(), r.GetTblName()) }
func writesTbl(c *check, r namesTbl) error {
	return c.write(catalogOf(r), r.GetDbName(), r.GetTblName())
}

func (c *check) read(catalog, database, table string) error {
	return named(catalog, database, table, func(name metastore.TableName) error { return unlessMissing(c.may(name, warehouse.Read)) })
}

func (c *check) write(catalog, database, table string) error {
	return named(catalog, database, table, func(name metastore.TableName) error { return c.may(name, warehouse.Write) })
}

func (c *check) replaceDatabase(database string, next *hms.Database) error {
	name, err := server.ParseDatabaseName("", database)
	if err != nil {
		return err
	} else if next == nil {
		return missing("database")
	}
	old, err := c.alterDatabase(name, next.GetLocationUri(), next.GetManagedLocationUri())
	if err != nil {
		return err
	}
	return c.keepOwner(old.OwnerName, old.OwnerType, &next.OwnerName, &next.OwnerType)
}

func (c *check) dropDatabaseRequest(r *hms.DropDatabaseRequest) error {
	name, err := server.ParseDatabaseName(r.GetCatalogName(), r.Name)
	if err == nil {
		err = c.dropDatabase(name, r.Cascade)
	}
	if r.IgnoreUnknownDb && errors.Is(err, fault.NotFound) {
		return errNothingToDo
	}
	return err
}

func (c *check) getTable(r *hms.GetTableRequest) error {
	if !r.GetGetColumnStats() {
		return readsTbl(c, r)
	}
	return c.readStatistics(r.GetCatName(), r.DbName, r.TblName, nil, func() { r.GetColumnStats = nil })
}

// keepReadable narrows a request for tables, by names or by a pattern, to the names of those that the caller may read.
func (c *check) keepReadable(catalog, database string, names *[]string, text *string) error {
	name, err := server.ParseDatabaseName(catalog, database)
	if err != nil || *names == nil && text == nil {
		return err
	}
	var pattern metastore.Pattern
	if text != nil {
		if pattern, err = metastore.NewPattern(*text); err == nil && len(*names) == 0 {
			*names, err = c.Store.TableNames(c.ctx, name, pattern)
		}
		if err != nil {
			return err
		}
	}
	readable := []string{}
	err = c.Store.EachNamedTable(c.ctx, name, *names, func(t *metastore.Table) error {
		if !pattern.Matches(t.TableName) {
			return nil
		}
		may, err := verdict(c.onTable(t, warehouse.Read))
		if may {
			readable = append(readable, t.TableName)
			c.pins.Table(t.Name, t.GetID())
		}
		return err
	})
	*names, c.edited = readable, true
	return err
}

// verdict tells a refusal from a failure. A location that the server will not touch is refused too.
func verdict(err error) (may bool, failure error) {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fault.Forbidden) || errors.Is(err, warehouse.ErrBadLocation) {
		return false, nil
	}
	return err == nil, err
}

// readEveryTable is for a filter on parameters, with which one could spell them out.
func (c *check) readEveryTable(database string) error {
	name, err := server.ParseDatabaseName("", database)
	if err != nil {
		return err
	}
	c.pins.NoOtherTables()
	return c.Store.EachTable(c.ctx, name.Catalog, metastore.Exactly(name.Database), metastore.Pattern{}, nil, func(t *metastore.Table) error {
		c.pins.Table(t.Name, t.GetID())
		return c.onTable(t, warehouse.Read)
	})
}

func (c *check) createTableWithKeys(t *hms.Table, keys []*hms.SQLForeignKey) error {
	if err := c.createTable(t); err != nil {
		return err
	}
	return c.referTo(asSpelled(t.GetCatName(), t.DbName, t.TableName), keys)
}

func (c *check) replaceTable(catalog, database, table string, next *hms.Table) error {
	return named(catalog, database, table, func(name metastore.TableName) error {
		return c.alterTable(name, func(*hms.Table) *hms.Table { return next })
	})
}

type truncates interface {
	namesTable
	GetPartNames() []string
}

func (c *check) truncate(r truncates) error {
	chosen := partitions.All()
	if r.GetPartNames() != nil {
		chosen = partitions.ByNames(r.GetPartNames()...)
	}
	return named("", r.GetDbName(), r.GetTableName(), func(name metastore.TableName) error {
		return c.changePartitions(name, warehouse.Write, chosen)
	})
}

func (c *check) recordRebuild(a *rpc.MaterializationsUpdateCreationMetadataArgs) error {
	name := asSpelled(a.CatName, a.Dbname, a.TblName)
	if err := c.may(name, warehouse.Write); err != nil {
		return err
	}
	return c.readSources(name.Catalog, a.CreationMetadata)
}

func (c *check) compact(r *hms.CompactionRequest) error {
	if r.GetRunas() != "" && r.GetRunas() != c.actor.User {
		return c.onlyAdmins("compact as another user")
	}
	return c.changePartitions(asSpelled("", r.Dbname, r.Tablename), warehouse.Write, partitions.ByNames(r.GetPartitionname()))
}
