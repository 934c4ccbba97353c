package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// tableDrop drops one table or, if Name.Table is empty, a database with all of its tables.
type tableDrop struct {
	removal
	Name metastore.TableName

	database *metastore.Database
	tables   []*metastore.Table
}

func (d *tableDrop) lock(ctx context.Context, tx *pg.Tx) (err error) {
	if d.Name.Table != "" {
		metastore.LockTableNames(tx, d.Name)
		t, err := metastore.ReadTableToMove(ctx, tx, d.Name)
		d.tables = []*metastore.Table{t}
		return err
	}
	if d.database, err = metastore.LockDatabase(ctx, tx, d.Name.DatabaseName); err == nil {
		d.tables, err = metastore.TablesOf(ctx, tx, d.Name.DatabaseName)
	}
	return err
}

// DropTable drops a table or view.
func (m *Manager) DropTable(ctx context.Context, name metastore.TableName, how Drop) error {
	if name.Table == "" {
		return fault.NotFound.Errorf("no table is named")
	}
	_, err := remove(ctx, m, m.tableDrops, func(tx *pg.Tx, hold *intent.Hold) (*tableDrop, error) {
		d := &tableDrop{removal: newRemoval(ctx, how.Purge), Name: name}
		if err := d.lock(ctx, tx); err != nil {
			return nil, err
		}
		if err := metastore.CheckNoViewsOf(ctx, tx, d.tables); err != nil {
			return nil, err
		}
		t := d.tables[0]
		d.Purge = d.Purge || metastore.SkipsTrash(t.Table)
		if !how.takesFilesOf(t) {
			return d, nil
		}
		t.Claim(hold)
		return d, m.claimTableDirectories(ctx, tx, hold, d)
	}, nil)
	return err
}

// DropDatabase drops a database, and with cascade its tables and functions. Its own directory goes only if that leaves it empty.
func (m *Manager) DropDatabase(ctx context.Context, name metastore.DatabaseName, cascade bool, how Drop) error {
	if name == metastore.NewDatabaseName("", metastore.DefaultDatabase) {
		return fault.Refused.Errorf("Can not drop the default database")
	}
	d, err := remove(ctx, m, m.tableDrops, func(tx *pg.Tx, hold *intent.Hold) (*tableDrop, error) {
		d := &tableDrop{removal: newRemoval(ctx, how.Purge), Name: metastore.TableName{DatabaseName: name}}
		if err := d.lock(ctx, tx); err != nil {
			return nil, err
		}
		if !cascade {
			return d, checkEmpty(ctx, tx, d)
		}
		if err := metastore.CheckNoViewsOf(ctx, tx, d.tables); err != nil || !how.DeleteData || len(d.tables) == 0 {
			return d, err
		}
		hold.Names(name.Lock())
		return d, m.claimTableDirectories(ctx, tx, hold, d)
	}, nil)
	if err == nil && how.DeleteData {
		m.removeIfEmpty(ctx, d.database.Locations())
	}
	return err
}

func checkEmpty(ctx context.Context, tx *pg.Tx, d *tableDrop) error {
	if len(d.tables) > 0 {
		return fault.InvalidOperation.Errorf("Database %v is not empty. One or more tables exist.", d.Name.DatabaseName)
	}
	functions, err := metastore.Functions(ctx, tx, d.Name.DatabaseName, metastore.Pattern{})
	if err == nil && len(functions) > 0 {
		return fault.InvalidOperation.Errorf("Database %v is not empty. One or more functions exist.", d.Name.DatabaseName)
	}
	return err
}

// removeIfEmpty does what it can: an empty directory does no harm.
func (m *Manager) removeIfEmpty(ctx context.Context, locations []string) {
	for _, location := range locations {
		if d := m.directoryAt(location, ""); d.fixed == "" {
			if owned, err := metastore.Owned(ctx, m.store.DB, d.key); err == nil && !owned {
				_, _ = m.store.Files.RemoveIfEmpty(ctx, location)
			}
		}
	}
}

// DropCatalog drops a catalog that holds at most an empty default database. It cannot be undone.
func (m *Manager) DropCatalog(ctx context.Context, name string) error {
	if name = metastore.NormalizeName(name); name == metastore.DefaultCatalog {
		return fault.Refused.Errorf("Can not drop %s catalog", name)
	}
	var locations []string
	err := m.store.Journal.InTx(ctx, func(tx *pg.Tx) error {
		catalog, err := metastore.LockCatalog(ctx, tx, name)
		if err != nil {
			return err
		}
		locations = []string{catalog.GetLocationUri()}
		databases, err := metastore.DatabaseNames(ctx, tx, name, metastore.Pattern{})
		if err != nil {
			return err
		}
		for _, database := range databases {
			if database != metastore.DefaultDatabase {
				return fault.InvalidOperation.Errorf("catalog %s still holds the database %s", name, database)
			}
			d := &tableDrop{removal: newRemoval(ctx, true), Name: metastore.NewTableName(name, database, "")}
			if err := d.lock(ctx, tx); err != nil {
				return err
			}
			if err := checkEmpty(ctx, tx, d); err != nil {
				return err
			}
			if err := m.commitTableDrop(ctx, tx, d, nil); err != nil {
				return err
			}
			locations = append(d.database.Locations(), locations...)
		}
		return metastore.DeleteCatalog(tx, catalog)
	})
	if err == nil {
		m.removeIfEmpty(ctx, locations)
	}
	return err
}

func (m *Manager) claimTableDirectories(ctx context.Context, tx *pg.Tx, hold *intent.Hold, d *tableDrop) error {
	var directories []directory
	var leaving metastore.Leaving // a table whose files stay still counts as using them
	for _, t := range d.tables {
		if !metastore.OwnsFiles(t.Table) {
			continue
		}
		strays, err := m.store.StrayPartitions(ctx, tx, t)
		if err != nil {
			return err
		}
		leaving.Tables = append(leaving.Tables, t.GetID())
		for _, dir := range append(m.partitionDirectories(t, strays), m.directoryAt(t.Location(), "")) {
			dir.owner = t.Name.Table
			directories = append(directories, dir)
		}
	}
	m.claimDirectories(tx, hold, directories, leaving, func() {
		// Each trash entry must stand alone, so a directory that tables share stays.
		d.moves = slices.DeleteFunc(outermostMoves(directories), func(move intent.Move) bool {
			return len(slices.Compact(strings.Split(move.Tag, ownerSeparator))) > 1
		})
	})
	return nil
}

func (m *Manager) commitTableDrop(ctx context.Context, tx *pg.Tx, d *tableDrop, moved []intent.Move) error {
	if d.tables == nil && d.database == nil {
		if err := d.lock(ctx, tx); err != nil {
			return err
		}
	}
	movesOf := map[string][]intent.Move{}
	for _, move := range moved {
		table, _, _ := strings.Cut(move.Tag, ownerSeparator)
		movesOf[table] = append(movesOf[table], move)
	}
	for _, t := range d.tables {
		if err := m.addEntry(tx, &d.removal, trash.Table, t, movesOf[t.Name.Table]); err != nil {
			return err
		}
		metastore.TrashTable(tx, t)
	}
	if d.database == nil {
		return nil
	}
	entry := &trash.Entry{
		Kind: trash.Database, Catalog: d.Name.Catalog, Database: d.Name.Database, ObjectID: d.database.ID,
		DroppedBy: d.User, Connection: d.Connection,
	}
	grace := m.grace
	if d.Purge {
		grace = 0
	}
	err := trash.Add(tx, entry, grace)
	metastore.TrashDatabase(tx, d.database)
	return err
}
