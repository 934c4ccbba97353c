package metastore

import (
	"context"
	"errors"
	"slices"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/hms"
)

// AlterPartitions replaces all of the partitions, found by their values, or none. No file moves. One that gives no location keeps
// its own, and one that gives no columns takes the table's.
func (s *Store) AlterPartitions(ctx context.Context, name TableName, given []*hms.Partition, env Environment) error {
	given, err := s.withFileCounts(ctx, name, given, env)
	if err != nil {
		return err
	}
	for {
		err := s.Journal.InTx(ctx, func(tx *pg.Tx) error { return s.alterPartitions(ctx, tx, name, given, env) })
		if !errors.Is(err, partitions.ErrStale) {
			return err
		}
	}
}

// Rows are sent in parts, and each is prepared while PostgreSQL writes the last. It waits only for the first, which is small.
const fewestAltered, mostAltered = 64, 4096

// alterPartitions writes all rows in the order of their names, and then all descriptors, so two alters cannot deadlock.
func (s *Store) alterPartitions(ctx context.Context, tx *pg.Tx, name TableName, given []*hms.Partition, env Environment) error {
	shareTableName(tx, name)
	var names []string
	var byName map[string]*hms.Partition
	t, stored, err := s.ReadWithRows(ctx, tx, name, func(layout *partitions.Table) (_ []partitions.Row, err error) {
		if names, byName, err = nameEach(layout, given); err != nil {
			return nil, err
		}
		return partitions.Select(ctx, tx, layout, partitions.Stored(names))
	})
	if err != nil {
		return err
	}
	for i := 0; len(stored) < len(byName); i++ {
		if _, _, err := s.AlteredPartition(t, given[i]); err != nil {
			return err
		} else if _, found := FindRow(stored, names[i]); !found {
			return NoPartition(t.Name, names[i])
		}
	}
	var descriptors partitions.DescriptorSet
	for rest, size := stored, fewestAltered; len(rest) > 0; size = min(2*size, mostAltered) {
		old := rest[:min(size, len(rest))]
		next := make([]partitions.Row, len(old))
		for i := range old {
			if next[i], err = s.alteredRow(ctx, tx, t, old[i], byName[old[i].Name], &descriptors, env); err != nil {
				return err
			}
		}
		s.UpdatePartitions(tx, t, old, next)
		if rest = rest[len(old):]; len(rest) > 0 {
			if err := tx.Start(ctx); err != nil {
				return err
			}
		}
	}
	descriptors.StoreNew(tx, stored)
	return nil
}

// nameEach lets the later of two partitions with one name count.
func nameEach(layout *partitions.Table, given []*hms.Partition) (names []string, byName map[string]*hms.Partition, err error) {
	names, byName = make([]string, len(given)), make(map[string]*hms.Partition, len(given))
	for i, p := range given {
		if names[i], err = layout.NameOf(p.Values); err != nil {
			return nil, nil, err
		}
		byName[names[i]] = p
	}
	return names, byName, nil
}

func (s *Store) alteredRow(ctx context.Context, tx *pg.Tx, t *Table, old partitions.Row, given *hms.Partition,
	descriptors *partitions.DescriptorSet, env Environment,
) (partitions.Row, error) {
	row, p, err := s.AlteredPartition(t, given)
	if err != nil {
		return row, err
	}
	if row.Descriptor, err = descriptors.Add(p.Sd); err != nil {
		return row, err
	}
	if row.ID = old.ID; p.Sd == nil || p.Sd.GetLocation() == "" || p.Sd.GetLocation() == t.Layout.LocationOf(old) {
		row.Place = old.Place
	}
	if IsTransactional(t.Table) {
		p.WriteId = new(env.Write().Stamp(p.Parameters, old.WriteID()))
	} else if !keepsStatistics(t, env) {
		err = reviseAccuracy(old, p, env)
	}
	if err == nil && row.Descriptor != old.Descriptor {
		err = s.followPartitionColumns(ctx, tx, t, old, p)
	}
	row.SetFields(p)
	return row, err
}

func keepsStatistics(t *Table, env Environment) bool {
	return env.Has(EnvKeepStatistics) || IsView(t.Table) || IsTransactional(t.Table)
}

// withFileCounts counts the files of the partitions that come without counts, which no transaction may wait for.
func (s *Store) withFileCounts(ctx context.Context, name TableName, given []*hms.Partition, env Environment) ([]*hms.Partition, error) {
	isUncounted := func(p *hms.Partition) bool { return p.Sd != nil && p.Sd.GetLocation() != "" && lacksFileCounts(p) }
	if env.Has(EnvKeepStatistics) || !slices.ContainsFunc(given, isUncounted) {
		return given, nil
	}
	t, err := ReadTable(ctx, s.DB, name)
	if err != nil || keepsStatistics(t, env) {
		return given, err
	}
	counted := slices.Clone(given)
	var uncounted []*hms.Partition
	for i, p := range given {
		if isUncounted(p) {
			_, placed, err := s.AlteredPartition(t, p)
			if err != nil {
				return nil, err
			}
			// It keeps the location as it was given, as the table may move before it is locked.
			counted[i] = new(*p)
			counted[i].Parameters, uncounted = placed.Parameters, append(uncounted, placed)
		}
	}
	return counted, s.countPartitionFiles(ctx, uncounted, env)
}

// AlteredPartition checks the new form of a partition and returns a copy, with a row that has its name and place.
func (s *Store) AlteredPartition(t *Table, given *hms.Partition) (row partitions.Row, p *hms.Partition, err error) {
	if row.Name, err = t.Layout.NameOf(given.Values); err != nil {
		return row, nil, err
	}
	p, location := t.adopt(given)
	if IsView(t.Table) {
		return row, p, nil
	}
	if err := checkStorage(p.Sd); err != nil {
		return row, nil, err
	}
	if len(p.Sd.Cols) == 0 {
		p.Sd.Cols = t.Sd.Cols
	}
	if row.Place, err = s.place(t, row.Name, location); err != nil {
		return row, nil, fault.Recast(err, fault.Refused, fault.InvalidOperation)
	}
	if location != "" {
		p.Sd.Location = new(t.Layout.LocationOf(row))
	}
	return row, p, nil
}

// reviseAccuracy lets the mark of accuracy stand only if the files are as they were, or the engine says where its figures are from.
func reviseAccuracy(old partitions.Row, next *hms.Partition, env Environment) error {
	if env[EnvStatisticsSource] == "" {
		if next.Parameters[accuracyKey] == "" {
			return nil
		}
		if before, err := old.Fields(); err != nil || sameFileCounts(before.Parameters, next.Parameters) {
			return err
		}
	}
	settleAccuracy(next.Parameters, env)
	return nil
}

// EditPartitions changes the parameters and times of rows of a table that the caller has locked exclusively.
func (s *Store) EditPartitions(tx *pg.Tx, t *Table, rows []partitions.Row, edit func(*hms.Partition)) error {
	next := make([]partitions.Row, len(rows))
	for i, row := range rows {
		p, err := row.Fields()
		if err != nil {
			return err
		}
		delete(p.Parameters, ddlTime)
		edit(p)
		stampDDL(p.Parameters)
		next[i] = row
		next[i].SetFields(p)
	}
	s.UpdatePartitions(tx, t, rows, next)
	return nil
}
