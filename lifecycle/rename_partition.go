package lifecycle

import (
	"context"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse/intent"
)

type partitionRename struct {
	somePartitions
	Next partitions.Row

	moves []intent.Move
	moved bool // false if there was no directory to move
}

// RenamePartition replaces the partition that has these values with next. In a managed table, its directory moves to the default
// place for the new name.
func (m *Manager) RenamePartition(ctx context.Context, name metastore.TableName, values []string, next *hms.Partition) error {
	r, err := m.partitionRenames.Run(ctx, intent.Steps[partitionRename]{
		Owner: auth.CallerOf(ctx).User, Foreseeable: true,
		Claim: func(tx *pg.Tx, hold *intent.Hold) (*partitionRename, error) {
			r, err := m.checkPartitionRename(ctx, tx, name, values, next)
			if err != nil {
				return nil, err
			}
			t, old := r.table, r.rows[0]
			if r.Next.Place = old.Place; metastore.IsView(t.Table) {
				return r, nil
			}
			from := t.Layout.LocationOf(old)
			if metastore.IsExternal(t.Table) {
				r.Next.Place = t.Layout.PlaceAt(r.Next.Name, from)
				return r, nil
			}
			r.Next.Place = t.Layout.DefaultPlace()
			directories := m.partitionDirectories(t, []partitions.Row{old, r.Next})
			if directories[0].key == directories[1].key {
				return r, nil
			}
			r.moves = []intent.Move{{From: from, To: directories[1].location}}
			t.Claim(hold)
			r.usage = m.claimMovable(tx, hold, directories, leavingPartitions(t, []partitions.Row{old, r.Next}))
			return r, nil
		},
		Plan: func(ctx context.Context, _ intent.ID, r *partitionRename) ([]intent.Move, error) {
			return r.moves, m.clearWay(ctx, r.moves, "")
		},
	})
	if err != nil || len(r.moves) == 0 {
		return err
	}
	if m.pruneParents(ctx, &r.somePartitions, r.moves[0].To); !r.moved {
		_, err = m.store.MakeDirectories(context.WithoutCancel(ctx), r.moves[0].To)
	}
	return err
}

func (m *Manager) checkPartitionRename(ctx context.Context, tx *pg.Tx, name metastore.TableName, values []string, next *hms.Partition) (*partitionRename, error) {
	metastore.LockTableNames(tx, name)
	t, both, err := m.store.ReadWithRows(ctx, tx, name, func(layout *partitions.Table) ([]partitions.Row, error) {
		return partitions.Select(ctx, tx, layout, partitions.ByValues(values, next.Values))
	})
	if err != nil {
		return nil, err
	}
	oldName, err := t.Layout.NameOf(values)
	if err != nil {
		return nil, err
	}
	row, next, err := m.store.AlteredPartition(t, next)
	if err != nil {
		return nil, err
	}
	if _, found := metastore.FindRow(both, oldName); !found {
		return nil, metastore.NoPartition(name, oldName)
	} else if _, taken := metastore.FindRow(both, row.Name); taken {
		return nil, fault.InvalidOperation.Errorf("Partition already exists: %s in table %v", row.Name, name)
	}
	var descriptors partitions.DescriptorSet
	row.ID = both[0].ID
	row.Descriptor, err = descriptors.Add(next.Sd)
	row.SetFields(next)
	descriptors.StoreNew(tx, both)
	return &partitionRename{somePartitions: newSomePartitions(t, both), Next: row}, err
}

func (m *Manager) commitPartitionRename(ctx context.Context, tx *pg.Tx, r *partitionRename, moved []intent.Move) error {
	r.moved = len(moved) > 0
	if err := r.load(ctx, tx); err != nil {
		return err
	}
	m.store.RenamePartition(tx, r.table, r.rows[0], r.Next)
	return nil
}
