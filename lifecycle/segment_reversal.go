package lifecycle

import (
	"context"
	"slices"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/segments"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// Reversal is the deletion or restoration of segments of a plain table: files leave for the trash, and others return from it.
type Reversal struct {
	removal
	somePartitions
	// Segments are as they will be stored. Leaving says how many of the moves to the trash belong to each.
	Segments []*segments.Segment
	Leaving  []int
	// Opened are the trash entries that files return from, each with those that stay in it.
	Opened map[trash.ID][]trash.File
	// Notices tell the user of files that were not there to be moved.
	Notices []string `json:"-"`

	survey  *Survey
	claimed map[trash.ID]*trash.Entry
	returns []intent.Move
}

// Moves returns what is moved. A file on its way to the trash may have no destination yet.
func (r *Reversal) Moves() (leaving, returning []intent.Move) { return r.moves, r.returns }

// reversalRules tell a deletion from a restoration. check reads only the database, and plan changes nothing but the reversal.
type reversalRules struct {
	check func(context.Context, *pg.Tx, *intent.Hold, *Reversal) error
	plan  func(context.Context, *Reversal, *Contents) error
}

// reverse makes the change or, in a dry run, only works it out.
func (m *Manager) reverse(ctx context.Context, name metastore.TableName, ids []segments.ID, dryRun bool, rules reversalRules) (*Reversal, error) {
	var r *Reversal
	plan := func(ctx context.Context) error {
		if err := m.findFiles(ctx, r.survey, r.Segments); err != nil {
			return err
		}
		contents, err := m.Contents(ctx, r.survey)
		if err != nil {
			return err
		}
		return rules.plan(ctx, r, contents)
	}
	run := func(ctx context.Context) error {
		_, err := m.reversals.Run(ctx, intent.Steps[Reversal]{
			Claim: func(tx *pg.Tx, hold *intent.Hold) (_ *Reversal, err error) {
				if r, err = claimReversal(ctx, tx, hold, name, ids); err != nil {
					return nil, err
				}
				return r, rules.check(ctx, tx, hold, r)
			},
			Plan: func(ctx context.Context, id intent.ID, _ *Reversal) ([]intent.Move, error) {
				if err := plan(ctx); err != nil {
					return nil, err
				}
				if err := m.prepareMoves(ctx, r.returns, "; move it away and try again"); err != nil {
					return nil, err
				}
				err := trash.Aim(ctx, m.store.Files.TrashFinder(), id, r.moves)
				return slices.Concat(r.moves, r.returns), err
			},
		})
		return err
	}
	if !dryRun {
		err := run(ctx)
		return r, err
	}
	if _, err := intent.Rehearse(ctx, run); err != nil {
		return nil, err
	}
	return r, plan(ctx)
}

func claimReversal(ctx context.Context, tx *pg.Tx, hold *intent.Hold, name metastore.TableName, ids []segments.ID) (*Reversal, error) {
	t, err := metastore.LockTable(ctx, tx, name)
	if err != nil {
		return nil, err
	} else if metastore.IsTransactional(t.Table) {
		return nil, fault.InvalidOperation.Errorf("%v has become transactional, so its files cannot be moved", name)
	}
	r := &Reversal{removal: newRemoval(ctx, false), Opened: map[trash.ID][]trash.File{}, claimed: map[trash.ID]*trash.Entry{}}
	if r.Segments, err = segments.Get(ctx, tx, t.GetID(), ids...); err != nil {
		return nil, err
	}
	if r.survey, err = locate(ctx, tx, t, r.Segments); err != nil {
		return nil, err
	}
	r.somePartitions, r.Leaving = newSomePartitions(t, r.survey.sortedRows()), make([]int, len(r.Segments))
	t.Claim(hold)
	return r, nil
}

// takeBack sends to the trash what is left of a part of the segment at position i.
func (r *Reversal) takeBack(i int, part *segments.Part) {
	for _, file := range r.survey.Present(*part) {
		r.moves = append(r.moves, intent.Move{From: warehouse.Join(r.survey.Location(*part), file.Name), Tag: part.Partition, FileID: file.ID})
		r.Leaving[i]++
		part.Deleted = true
	}
}

func (m *Manager) commitReversal(ctx context.Context, tx *pg.Tx, r *Reversal, moved []intent.Move) (err error) {
	if err := r.load(ctx, tx); err != nil {
		return err
	}
	for i, s := range r.Segments {
		if r.Leaving[i] > 0 {
			if s.Trash, err = m.addFiles(ctx, tx, &r.removal, r.table, moved[:r.Leaving[i]]); err != nil {
				return err
			}
			moved = moved[r.Leaving[i]:]
		}
		if err := segments.Save(tx, r.table.GetID(), s); err != nil {
			return err
		}
	}
	for id, left := range r.Opened {
		if _, err := lockEntry(ctx, tx, id); err != nil {
			return err
		}
		if len(left) == 0 {
			trash.Remove(tx, id)
			continue
		}
		if err := trash.SetFiles(tx, id, left); err != nil {
			return err
		}
		trash.Condemn(tx, id)
	}
	return m.resetStatistics(ctx, tx, &r.somePartitions, metastore.InvalidateStatistics)
}

// where names a part's place in a message.
func (r *Reversal) where(part segments.Part) string {
	if name := r.survey.Name(part); name != "" {
		return "partition " + name
	}
	return "the table"
}
