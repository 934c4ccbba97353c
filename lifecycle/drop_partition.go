package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// somePartitions is the subject of a change. Only the names are recorded: the rest is read again if another server finishes it.
type somePartitions struct {
	Table metastore.TableName
	Names []string

	table *metastore.Table
	rows  []partitions.Row
	// usage is set once their directories are claimed.
	usage *metastore.Usage
}

func newSomePartitions(t *metastore.Table, rows []partitions.Row) somePartitions {
	return somePartitions{Table: t.Name, Names: partitions.Names(rows), table: t, rows: rows}
}

func (p *somePartitions) load(ctx context.Context, tx *pg.Tx) (err error) {
	if p.table != nil {
		return nil
	}
	if p.table, err = metastore.LockTable(ctx, tx, p.Table); err == nil {
		p.rows, err = partitions.Select(ctx, tx, p.table.Layout, partitions.Stored(p.Names))
	}
	return err
}

// Choice is the partitions to drop: those with the names, and those that any of the selectors chooses.
type Choice struct {
	Names     []string
	Selectors []partitions.Selector
	// IfExists lets a name or selector choose nothing. Without it, that drops nothing at all.
	IfExists bool
}

// rows returns the chosen partitions, by name.
func (c Choice) rows(ctx context.Context, q pg.Querier, table metastore.TableName, t *partitions.Table) (rows []partitions.Row, err error) {
	if len(c.Names) > 0 {
		if rows, err = partitions.Select(ctx, q, t, partitions.ByNames(c.Names...)); err != nil {
			return nil, err
		}
		if !c.IfExists && len(rows) < len(c.Names) {
			for _, name := range c.Names {
				if _, found := metastore.FindRow(rows, t.NormalName(name)); !found {
					return nil, metastore.NoPartition(table, name)
				}
			}
		}
	}
	for _, selector := range c.Selectors {
		more, err := partitions.Select(ctx, q, t, selector)
		if err != nil {
			return nil, err
		} else if len(more) == 0 && !c.IfExists {
			return nil, fault.NotFound.Errorf("Some partitions to drop are missing from table %v", table)
		}
		rows = append(rows, more...)
	}
	slices.SortFunc(rows, func(a, b partitions.Row) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(rows, func(a, b partitions.Row) bool { return a.Name == b.Name }), nil
}

type partitionDrop struct {
	removal
	somePartitions
}

// DropPartitions drops all of the chosen partitions or none, and returns them with their table.
func (m *Manager) DropPartitions(ctx context.Context, name metastore.TableName, chosen Choice, how Drop) (*metastore.Table, []partitions.Row, error) {
	d, err := remove(ctx, m, m.partitionDrops, func(tx *pg.Tx, hold *intent.Hold) (*partitionDrop, error) {
		metastore.LockTableNames(tx, name)
		t, rows, err := m.store.ReadWithRows(ctx, tx, name, func(layout *partitions.Table) ([]partitions.Row, error) {
			return chosen.rows(ctx, tx, name, layout)
		})
		if err != nil {
			return nil, err
		}
		d := &partitionDrop{newRemoval(ctx, how.Purge || metastore.SkipsTrash(t.Table)), newSomePartitions(t, rows)}
		if len(rows) == 0 || !how.takesFilesOf(t) {
			return d, nil
		}
		t.Claim(hold)
		directories := m.partitionDirectories(t, rows)
		d.usage = m.claimDirectories(tx, hold, directories, leavingPartitions(t, rows), func() { d.moves = outermostMoves(directories) })
		return d, nil
	}, nil)
	if err != nil {
		return nil, nil, err
	}
	if len(d.moves) > 0 {
		m.pruneParents(ctx, &d.somePartitions)
	}
	return d.table, d.rows, nil
}

func (m *Manager) commitPartitionDrop(ctx context.Context, tx *pg.Tx, d *partitionDrop, moved []intent.Move) error {
	if err := d.load(ctx, tx); err != nil || len(d.rows) == 0 {
		return err
	}
	err := m.addEntry(tx, &d.removal, trash.Partitions, d.table, moved)
	metastore.TrashPartitions(tx, d.table, d.rows)
	return err
}
