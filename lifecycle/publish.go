package lifecycle

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/metastored/metastored/acid/txn"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/segments"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// Publication is staged files that are to become one segment of a table.
type Publication struct {
	// Table is as it was when the files were written.
	Table *metastore.Table
	Stage *intent.Stage
	Parts []StagedPart
	// Aside are staged files that are kept but hold no rows of the table.
	Aside []warehouse.Move
	// Segment needs no size, parts or end.
	Segment segments.Segment
	Sources Sources

	// Own is the transaction of a write to a transactional table, and commits with it. Each part's directories then move whole,
	// and are named for the segment's write id.
	Own *txn.Txn
}

// StagedPart is the new files of one partition, which need not exist yet, or of an unpartitioned table.
type StagedPart struct {
	Partition string
	// Staged is a directory that holds the files under their final names, and Location the partition's own.
	Staged, Location string
	// Deletes is a staged delete delta. With one, Staged may be empty.
	Deletes string
	// Adopted are more files for a plain table, which move in from where they are. Each is described under its final name.
	Adopted []Adopted
}

// Adopted is a file that is not staged.
type Adopted struct {
	From string
	Info warehouse.Info
}

type publication struct {
	removal
	somePartitions
	Segment segments.Segment
	Sources []segments.Fingerprint

	own *txn.Txn
}

// Publish adds the files to the table and the segment to its ledger, and creates the partitions that are missing. An overwrite of a
// plain table sends what its partitions held to the trash.
func (m *Manager) Publish(ctx context.Context, p Publication) (*segments.Segment, error) {
	slices.SortFunc(p.Parts, func(a, b StagedPart) int { return strings.Compare(a.Partition, b.Partition) })
	arrivals, err := m.listStaged(ctx, &p)
	if err != nil {
		return nil, err
	}
	c, err := m.publications.Run(ctx, intent.Steps[publication]{
		Claim: func(tx *pg.Tx, hold *intent.Hold) (*publication, error) { return m.claimPublication(ctx, tx, hold, &p) },
		Plan: func(ctx context.Context, id intent.ID, c *publication) (_ []intent.Move, err error) {
			if p.Own != nil {
				if err := p.Own.Check(ctx); err != nil {
					return nil, err
				}
			}
			if err := m.makeDirectories(ctx, p.Parts); err != nil {
				return nil, err
			}
			if c.moves, err = m.contents(ctx, c.moves); err != nil {
				return nil, err
			}
			// What is hidden holds no rows, and may be an engine's work in progress.
			c.moves = slices.DeleteFunc(c.moves, func(move intent.Move) bool { return warehouse.IsHidden(warehouse.Base(move.From)) })
			err = trash.Aim(ctx, m.store.Files.TrashFinder(), id, c.moves)
			return slices.Concat(c.moves, arrivals), err
		},
	})
	if err != nil {
		return nil, err
	}
	return &c.Segment, nil
}

// listStaged returns the moves that publish the files, and describes those in the segment.
func (m *Manager) listStaged(ctx context.Context, p *Publication) (arrivals []intent.Move, err error) {
	var whole []warehouse.Move
	if p.Segment.Size = new(int64); p.Own != nil {
		whole, err = m.completeWrite(ctx, p)
	} else {
		arrivals, err = m.listStagedFiles(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	whole = append(whole, p.Aside...)
	sources := make([]string, len(whole))
	for i, move := range whole {
		sources[i] = move.From
	}
	found, err := m.store.Files.StatEach(ctx, sources)
	for i := 0; err == nil && i < len(whole); i++ {
		if found[i] == nil {
			return nil, ChangedMeanwhile(p.Table)
		}
		arrivals = append(arrivals, intent.Move{From: whole[i].From, To: whole[i].To, After: true, FileID: found[i].ID})
	}
	return arrivals, err
}

func (m *Manager) listStagedFiles(ctx context.Context, p *Publication) (arrivals []intent.Move, err error) {
	staged := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		staged[i] = part.Staged
	}
	listed, err := m.listEach(ctx, staged)
	if err != nil {
		return nil, err
	}
	p.Segment.Parts = make([]segments.Part, len(p.Parts))
	for i, part := range p.Parts {
		if listed[i] == nil {
			return nil, ChangedMeanwhile(p.Table)
		}
		p.Segment.Parts[i].Partition = part.Partition
		files := slices.Clone(part.Adopted)
		for _, info := range listed[i] {
			files = append(files, Adopted{warehouse.Join(part.Staged, info.Name), info})
		}
		for _, f := range files {
			*p.Segment.Size += f.Info.Size
			p.Segment.Parts[i].Files = append(p.Segment.Parts[i].Files, segments.FileOf(f.Info))
			arrivals = append(arrivals, intent.Move{From: f.From, To: warehouse.Join(part.Location, f.Info.Name), After: true, FileID: f.Info.ID})
		}
	}
	return arrivals, nil
}

// ChangedMeanwhile refuses files that were staged for a table as it no longer is.
func ChangedMeanwhile(t *metastore.Table) error {
	return fault.InvalidOperation.Errorf("%v was altered, moved or emptied while its new files were being written; nothing was added", t.Name)
}

func (p *Publication) partitionNames() []string {
	names := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		names[i] = part.Partition
	}
	return names
}

func (m *Manager) makeDirectories(ctx context.Context, parts []StagedPart) error {
	locations := make([]string, len(parts))
	for i, part := range parts {
		locations[i] = part.Location
	}
	found, err := m.store.MakeDirectories(ctx, locations...)
	if at := slices.Index(found, warehouse.FoundFile); err == nil && at >= 0 {
		return fault.InvalidOperation.Errorf("%s is a file, where a directory is needed", locations[at])
	}
	return err
}

func (m *Manager) claimPublication(ctx context.Context, tx *pg.Tx, hold *intent.Hold, p *Publication) (*publication, error) {
	t, err := metastore.LockTable(ctx, tx, p.Table.Name)
	if err != nil {
		return nil, err
	}
	if t.GetID() != p.Table.GetID() || metastore.IsTransactional(t.Table) != (p.Own != nil) ||
		!reflect.DeepEqual(t.Sd, p.Table.Sd) || !reflect.DeepEqual(t.PartitionKeys, p.Table.PartitionKeys) {
		return nil, ChangedMeanwhile(t)
	}
	c := &publication{removal: newRemoval(ctx, false), Segment: p.Segment, Sources: p.Sources.Files, own: p.Own}
	c.somePartitions = somePartitions{Table: t.Name, Names: p.partitionNames()}
	var rows []partitions.Row
	if t.Partitioned() {
		existing, err := partitions.Select(ctx, tx, t.Layout, partitions.Stored(c.Names))
		if err != nil {
			return nil, err
		}
		rows = make([]partitions.Row, len(p.Parts))
		for i, part := range p.Parts {
			rows[i] = partitions.Row{Name: part.Partition, Place: t.Layout.DefaultPlace()}
			if at, found := metastore.FindRow(existing, part.Partition); found {
				rows[i] = existing[at]
			}
			if t.Layout.LocationOf(rows[i]) != part.Location {
				return nil, ChangedMeanwhile(t)
			}
		}
	}
	t.Claim(hold)
	hold.Stage(p.Stage)
	if !p.Segment.Overwrite {
		return c, p.Sources.recheck(ctx, tx, t)
	} else if p.Own != nil {
		return c, nil
	}
	directories, leaving := m.directoriesOf(t, rows)
	m.claimMovable(tx, hold, directories, leaving)
	hold.Then(func(context.Context, pg.Querier) error {
		if c.moves = outermostMoves(directories); len(c.moves) < len(directories) {
			return fault.InvalidOperation.Errorf("partitions of %v that share a directory cannot be overwritten", t.Name)
		}
		return nil
	})
	return c, nil
}

func (m *Manager) commitPublication(ctx context.Context, tx *pg.Tx, c *publication, moved []intent.Move) (err error) {
	if c.Segment.WriteID != 0 && c.own == nil {
		return errTransactionDied
	}
	if c.table, err = metastore.LockTable(ctx, tx, c.Table); err != nil {
		return err
	}
	if c.table.Partitioned() {
		if err := m.preparePartitions(ctx, tx, c); err != nil {
			return err
		}
	} else if err := m.resetStatistics(ctx, tx, &c.somePartitions, metastore.InvalidateStatistics); err != nil {
		return err
	}
	if displaced := slices.DeleteFunc(slices.Clone(moved), func(move intent.Move) bool { return move.After }); len(displaced) > 0 {
		if c.Segment.Displaced, err = m.addFiles(ctx, tx, &c.removal, c.table, displaced); err != nil {
			return err
		}
	}
	c.Segment.Ended = time.Now()
	if err := addOwnWrite(ctx, tx, c.table, &c.Segment); err != nil {
		return err
	}
	segments.AddSources(tx, c.table.GetID(), c.Segment.ID, c.Sources)
	if c.own != nil {
		return c.own.CommitIn(ctx, tx)
	}
	return nil
}

// preparePartitions creates the partitions that are new, and brings the others up to date with their new files.
func (m *Manager) preparePartitions(ctx context.Context, tx *pg.Tx, c *publication) (err error) {
	if c.rows, err = partitions.Select(ctx, tx, c.table.Layout, partitions.Stored(c.Names)); err != nil {
		return err
	}
	if err := m.store.CatchUpColumns(ctx, tx, c.table, c.rows); err != nil {
		return err
	}
	if err := m.resetStatistics(ctx, tx, &c.somePartitions, metastore.InvalidateStatistics); err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(c.Names), func(name string) bool {
		_, found := metastore.FindRow(c.rows, name)
		return found
	})
	if len(missing) > 0 {
		if err := m.store.CreatePartitions(tx, c.table, missing); err != nil {
			return err
		}
		if c.rows, err = partitions.Select(ctx, tx, c.table.Layout, partitions.Stored(c.Names)); err != nil {
			return err
		}
	}
	for i, row := range c.rows { // both are in the order of their names
		c.Segment.Parts[i].PartitionID = row.ID
	}
	return nil
}
