package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/warehouse/intent"
	"github.com/metastored/metastored/warehouse/trash"
)

// Drop says what becomes of the files of what is dropped.
type Drop struct {
	// DeleteData sends the files to the trash, if the table owns them. Without it they stay where they are.
	DeleteData bool
	// Purge gives up the chance to undo.
	Purge bool
	// Soft is Hive's drop of a transactional table or partition, which leaves it to the metastore to remove the files. They go
	// at once: were they left, a new table or partition in that place would have their rows.
	Soft bool
}

func (d Drop) takesFilesOf(t *metastore.Table) bool {
	return (d.DeleteData || d.Soft && metastore.IsTransactional(t.Table)) && metastore.OwnsFiles(t.Table)
}

// removal is what every change that sends files to the trash has in common.
type removal struct {
	User       string
	Connection auth.SessionID
	Purge      bool

	// moves have no destination until the change is planned.
	moves   []intent.Move
	entries []*trash.Entry
}

func newRemoval(ctx context.Context, purge bool) removal {
	caller := auth.CallerOf(ctx)
	return removal{User: caller.User, Connection: caller.Session, Purge: purge}
}

func (r *removal) shared() *removal { return r }

// remove runs a change that sends files to the trash. claim sets the moves; refine, if not nil, may look at files and revise them.
// If the trash is out of reach, files that are to be purged anyway are set aside where they are, and removed before it returns.
func remove[C any, P interface {
	*C
	shared() *removal
}](ctx context.Context, m *Manager, kind intent.Kind[C], claim func(*pg.Tx, *intent.Hold) (*C, error), refine func(context.Context, *C) error) (*C, error) {
	var purge, beside bool
	finder := m.store.Files.TrashFinder()
	steps := intent.Steps[C]{
		Foreseeable: refine == nil,
		Claim:       claim,
		Plan: func(ctx context.Context, _ intent.ID, change *C) ([]intent.Move, error) {
			if refine != nil {
				if err := refine(ctx, change); err != nil {
					return nil, err
				}
			}
			r := P(change).shared()
			if _, truncates := any(change).(*truncation); r.Purge || !truncates {
				m.deleteObjects(r.moves)
			}
			purge = r.Purge
			return r.moves, nil
		},
		Aim: func(ctx context.Context, id intent.ID, moves []intent.Move) error {
			if beside {
				trash.AimBeside(id, moves)
				return nil
			}
			return trash.Aim(ctx, finder, id, moves)
		},
	}
	change, err := kind.Run(ctx, steps)
	switch {
	case !errors.Is(err, intent.ErrMove), errors.Is(err, fault.Forbidden):
		return change, err
	case !purge:
		return nil, fmt.Errorf("nothing was removed: %w; with PURGE the files are deleted without the trash, and for good", err)
	}
	beside = true
	if change, err = kind.Run(ctx, steps); err != nil {
		return nil, err
	}
	for _, entry := range P(change).shared().entries {
		if err := m.Purge(context.WithoutCancel(ctx), entry.ID); err != nil {
			m.log.Warn("the purge of a drop is left to the background", zap.Error(err))
		}
	}
	return change, nil
}

// addFiles records in the trash the files that have left a table, and returns their entry.
func (m *Manager) addFiles(ctx context.Context, tx *pg.Tx, r *removal, t *metastore.Table, moved []intent.Move) (trash.ID, error) {
	if err := m.addEntry(tx, r, trash.Files, t, moved); err != nil {
		return 0, err
	}
	err := tx.Flush(ctx)
	return r.entries[len(r.entries)-1].ID, err
}

// addEntry records a drop from a table in the trash, with the moves that took its files there.
func (m *Manager) addEntry(tx *pg.Tx, r *removal, kind trash.Kind, t *metastore.Table, moved []intent.Move) error {
	entry := &trash.Entry{
		Kind: kind, Catalog: t.Name.Catalog, Database: t.Name.Database, Table: t.Name.Table, ObjectID: t.GetID(),
		DroppedBy: r.User, Connection: r.Connection, Files: make([]trash.File, len(moved)),
	}
	for i, move := range moved {
		if entry.Files[i] = (trash.File{Origin: move.From, Location: move.To}); kind != trash.Table && move.Tag != "" {
			entry.Files[i].Partitions = strings.Split(move.Tag, ownerSeparator)
		}
	}
	grace := m.Grace(t)
	if r.Purge || metastore.SkipsTrash(t.Table) {
		grace = 0
	}
	r.entries = append(r.entries, entry)
	return trash.Add(tx, entry, grace)
}
