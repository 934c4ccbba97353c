package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
)

// directory is where a table or partition keeps its files.
type directory struct {
	location, key string
	// claim is the key to hold while it moves: its own, or for a partition in its default place, that of its base.
	claim string
	// owner names the table or partition.
	owner string
	// fixed says why it can never be moved, if so.
	fixed string
}

func (m *Manager) directoryAt(location, owner string) directory {
	key, protected := m.store.Files.KeyAndProtected(location)
	d := directory{location: location, key: key + "/", claim: key + "/", owner: owner}
	if err := m.store.Files.Reach(location); err != nil {
		d.fixed = err.Error()
	} else if protected {
		d.fixed = "it is or holds the warehouse or the server's own files"
	}
	return d
}

// partitionDirectories leaves out the partitions that have no location.
func (m *Manager) partitionDirectories(t *metastore.Table, rows []partitions.Row) []directory {
	directories := make([]directory, 0, len(rows))
	bases := map[int32]directory{}
	for _, row := range rows {
		location := t.Layout.LocationOf(row)
		if location == "" {
			continue
		}
		base, known := bases[row.Base]
		if !known && !row.Custom() {
			base = m.directoryAt(t.Layout.Bases[row.Base-1], "")
			bases[row.Base] = base
		}
		if row.Custom() || base.fixed != "" {
			directories = append(directories, m.directoryAt(location, row.Name))
		} else {
			directories = append(directories, directory{location: location, key: base.key + row.Name + "/", claim: base.key, owner: row.Name})
		}
	}
	return directories
}

// directoriesOf returns the directories of some partitions, or that of a table that has none, and whose they are.
func (m *Manager) directoriesOf(t *metastore.Table, rows []partitions.Row) ([]directory, metastore.Leaving) {
	if !t.Partitioned() {
		return []directory{m.directoryAt(t.Location(), "")}, metastore.Leaving{Tables: []int64{t.GetID()}}
	}
	return m.partitionDirectories(t, rows), leavingPartitions(t, rows)
}

// claimDirectories holds the directories for an intent, and calls choose. Once they are held, it says of each that holds another
// object's data that it is fixed, and if there are any, calls choose again.
func (m *Manager) claimDirectories(tx *pg.Tx, hold *intent.Hold, directories []directory, leaving metastore.Leaving, choose func()) *metastore.Usage {
	var claims, keys []string
	for _, d := range directories {
		if d.fixed == "" {
			claims, keys = append(claims, d.claim), append(keys, d.key)
		}
	}
	slices.Sort(claims)
	hold.Directories(slices.Compact(claims)...)
	usage := metastore.FindUsers(tx, keys, leaving)
	hold.Then(func(ctx context.Context, q pg.Querier) error {
		inUse, err := m.store.InUse(ctx, q, usage)
		if err != nil {
			return err
		}
		revised := false
		for i, d := range directories {
			if inUse[d.key] {
				directories[i].fixed, revised = "another table, partition or database keeps its data there", true
			}
		}
		if revised {
			choose()
		}
		return nil
	})
	choose()
	return usage
}

// claimMovable is claimDirectories for a change that must move all of them or fail.
func (m *Manager) claimMovable(tx *pg.Tx, hold *intent.Hold, directories []directory, leaving metastore.Leaving) *metastore.Usage {
	usage := m.claimDirectories(tx, hold, directories, leaving, func() {})
	hold.Then(func(context.Context, pg.Querier) error {
		for _, d := range directories {
			if d.fixed != "" {
				return fault.InvalidOperation.Errorf("files cannot be moved from or to %s: %s", d.location, d.fixed)
			}
		}
		return nil
	})
	return usage
}

// ownerSeparator joins owners in a move's tag. No name holds it.
const ownerSeparator = "\n"

// outermostMoves returns a move, with no destination yet, for each directory that is not fixed and not within another of them.
// Its tag lists the owners of all that it carries.
func outermostMoves(directories []directory) []intent.Move {
	movable := slices.DeleteFunc(slices.Clone(directories), func(d directory) bool { return d.fixed != "" })
	slices.SortStableFunc(movable, func(a, b directory) int { return strings.Compare(a.key, b.key) })
	var moves []intent.Move
	for i := 0; i < len(movable); {
		outer, owners := movable[i], []string{}
		for ; i < len(movable) && strings.HasPrefix(movable[i].key, outer.key); i++ {
			owners = append(owners, movable[i].owner)
		}
		moves = append(moves, intent.Move{From: outer.location, Tag: strings.Join(owners, ownerSeparator)})
	}
	return moves
}

func leavingPartitions(t *metastore.Table, rows []partitions.Row) metastore.Leaving {
	names := make(map[string]bool, len(rows))
	for _, row := range rows {
		names[row.Name] = true
	}
	return metastore.Leaving{PartitionsOf: t.GetID(), Partitions: names}
}

// clearWay refuses moves whose destination holds something, and removes those that are empty directories.
func (m *Manager) clearWay(ctx context.Context, moves []intent.Move, advice string) error {
	destinations := make([]string, len(moves))
	for i, move := range moves {
		destinations[i] = move.To
	}
	free, err := m.store.Files.RemoveEachIfEmpty(ctx, destinations)
	if at := slices.Index(free, false); err == nil && at >= 0 {
		return fault.InvalidOperation.Errorf("%s already exists and is not empty%s", destinations[at], advice)
	}
	return err
}

// prepareMoves checks that all the files are there and that nothing is in their way.
func (m *Manager) prepareMoves(ctx context.Context, moves []intent.Move, advice string) error {
	sources := make([]string, len(moves))
	for i, move := range moves {
		sources[i] = move.From
	}
	found, err := m.store.Files.StatEach(ctx, sources)
	if err != nil {
		return err
	}
	if at := slices.Index(found, (*warehouse.Info)(nil)); at >= 0 {
		return fault.InvalidOperation.Errorf("the files for %s are gone from %s", moves[at].To, moves[at].From)
	}
	return m.clearWay(ctx, moves, advice)
}

// pruneParents removes the directories such as dt=1 that partitions in their default place have left empty. It does what it can:
// an empty directory does no harm. It passes over those that hold one of the directories in use.
func (m *Manager) pruneParents(ctx context.Context, left *somePartitions, inUse ...string) {
	t := left.table
	level := slices.DeleteFunc(slices.Clone(left.rows), func(r partitions.Row) bool { return r.Base == 0 || r.Custom() })
	for range len(t.PartitionKeys) - 1 {
		for i := range level {
			level[i].Name = level[i].Name[:strings.LastIndexByte(level[i].Name, '/')]
		}
		level = slices.CompactFunc(level, func(a, b partitions.Row) bool { return a.Name == b.Name && a.Base == b.Base })
		level = slices.DeleteFunc(level, func(r partitions.Row) bool {
			return slices.ContainsFunc(inUse, func(location string) bool { return warehouse.Within(location, t.Layout.LocationOf(r)) })
		})
		var unused []string
		for _, d := range m.partitionDirectories(t, level) {
			if d.fixed == "" && !left.usage.Owned(d.key) {
				unused = append(unused, d.location)
			}
		}
		if gone, err := m.store.Files.RemoveEachIfEmpty(ctx, unused); err != nil || !slices.Contains(gone, true) {
			return
		}
	}
}
