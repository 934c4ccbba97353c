package lifecycle

import (
	"context"

	"github.com/metastored/metastored/auth"
	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/thrift/codec"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse/intent"
)

type tableRename struct {
	From, To metastore.TableName
	Next     []byte // the encoded table
	metastore.Replacement

	old   *metastore.Table
	moved bool // false if there was no directory to move
}

// AlterTable replaces a table with next. If that renames a managed table in its default place, its directory moves too.
func (m *Manager) AlterTable(ctx context.Context, name metastore.TableName, next *hms.Table, env metastore.Environment) error {
	to, err := m.store.PrepareAlter(name, next)
	if err != nil {
		return err
	} else if to == name {
		return m.store.AlterTable(ctx, name, next, env)
	}
	return m.renameTable(ctx, name, to, env, func(*metastore.Table) (*hms.Table, error) { return next, nil })
}

// RenameTable is AlterTable for a change of name alone, in which no concurrent change is lost.
func (m *Manager) RenameTable(ctx context.Context, from, to metastore.TableName) error {
	return m.renameTable(ctx, from, to, nil, func(old *metastore.Table) (*hms.Table, error) {
		next, err := old.Copy()
		if err != nil {
			return nil, err
		}
		next.CatName, next.DbName, next.TableName = &to.Catalog, to.Database, to.Table
		_, err = m.store.PrepareAlter(from, next)
		return next, err
	})
}

func (m *Manager) renameTable(ctx context.Context, from, to metastore.TableName, env metastore.Environment, successor func(*metastore.Table) (*hms.Table, error)) error {
	r, err := m.tableRenames.Run(ctx, intent.Steps[tableRename]{
		Owner: auth.CallerOf(ctx).User, Foreseeable: true,
		Claim: func(tx *pg.Tx, hold *intent.Hold) (*tableRename, error) {
			metastore.LockTableNames(tx, from, to)
			nameFree := pg.CheckAhead(ctx, tx, func(q pg.Querier) error { return metastore.CheckNameFree(ctx, q, to) })
			source := pg.Ahead(ctx, tx, func(q pg.Querier) (*metastore.Database, error) {
				return metastore.ReadDatabase(ctx, q, from.DatabaseName)
			})
			old, err := metastore.ReadTableToMove(ctx, tx, from)
			if err != nil {
				return nil, err
			}
			if err := nameFree(); err != nil {
				return nil, fault.Recast(err, fault.AlreadyExists, fault.InvalidOperation)
			}
			next, err := successor(old)
			if err != nil {
				return nil, err
			}
			if _, err := metastore.CheckAlter(old, next, env); err != nil {
				return nil, err
			}
			r := &tableRename{From: from, To: to, Replacement: metastore.Replacement{Cascade: env.Has(metastore.EnvCascade)}, old: old}
			if r.Next, err = codec.Marshal(next); err != nil {
				return nil, err
			}
			database, err := source()
			if err != nil {
				return nil, err
			}
			if r.MovedTo, err = m.renamedLocation(ctx, tx, database, old, next, to); err != nil || r.MovedTo == "" {
				return r, err
			}
			old.Claim(hold)
			hold.Names(to.Lock())
			directories := []directory{m.directoryAt(old.Location(), ""), m.directoryAt(r.MovedTo, "")}
			m.claimMovable(tx, hold, directories, metastore.Leaving{Tables: []int64{old.GetID()}})
			return r, nil
		},
		Plan: func(ctx context.Context, _ intent.ID, r *tableRename) ([]intent.Move, error) {
			moves := r.Foreseen()
			return moves, m.clearWay(ctx, moves, "")
		},
	})
	if err == nil && r.MovedTo != "" && !r.moved {
		_, err = m.store.MakeDirectories(context.WithoutCancel(ctx), r.MovedTo)
	}
	return err
}

// renamedLocation returns where a rename takes the table's directory, or "" if it stays.
func (m *Manager) renamedLocation(ctx context.Context, tx *pg.Tx, source *metastore.Database, old *metastore.Table, next *hms.Table,
	to metastore.TableName,
) (_ string, err error) {
	from := m.store.Key(old.Location())
	if given := next.Sd.GetLocation(); metastore.IsView(old.Table) || metastore.IsExternal(old.Table) ||
		metastore.IsIceberg(old.Table) || metastore.IsIceberg(next) || given != "" && m.store.Key(given) != from {
		return "", nil
	}
	target := source
	if to.DatabaseName != old.Name.DatabaseName {
		if target, err = metastore.ReadDatabase(ctx, tx, to.DatabaseName); err != nil {
			return "", err
		}
	}
	destination := target.DefaultLocation(to.Table, false)
	was, now := metastore.SerdePath(old.Table), metastore.SerdePath(next)
	switch {
	case was != "" && now != "" && now != was && m.store.Key(was) == from: // Spark will look for the files there
		if destination, err = m.store.Qualify(now, ""); err != nil {
			return "", err
		}
	case from != m.store.Key(source.DefaultLocation(old.Name.Table, false)) && from != m.store.Key(source.DefaultLocation(old.Name.Table, true)):
		return "", nil
	}
	if m.store.Key(destination) == from {
		return "", nil
	}
	return destination, nil
}

func (m *Manager) commitTableRename(ctx context.Context, tx *pg.Tx, r *tableRename, moved []intent.Move) (err error) {
	r.moved = len(moved) > 0
	if r.old == nil {
		if r.old, err = metastore.LockTable(ctx, tx, r.From, r.To); err != nil {
			return err
		}
	}
	next := &hms.Table{}
	if err := codec.Unmarshal(r.Next, next); err != nil {
		return err
	}
	_, err = m.store.ReplaceTable(ctx, tx, r.old, next, r.Replacement)
	return err
}
