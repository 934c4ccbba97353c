package metastore

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/warehouse/intent"
)

// Leaving names the objects that are giving their directories up, whose use of them does not count.
type Leaving struct {
	Tables []int64
	// Partitions are names within the table PartitionsOf.
	PartitionsOf int64
	Partitions   map[string]bool
}

// user is a row of the index of locations.
type user struct {
	key, partition string
	table          int64
	isBase         bool
}

func (l Leaving) includes(u user) bool { return u.table == l.PartitionsOf && l.Partitions[u.partition] }

// The first branch finds the users of the directories above, and the second those of each directory and beneath it.
const (
	usersSQL = `SELECT wanted, table_id, partition, is_base, true FROM (SELECT unnest($3::text[]) AS wanted) keys,
		LATERAL (SELECT * FROM locations WHERE key = wanted AND NOT dropped AND table_id <> ALL($4) OFFSET 0) found
	UNION ALL SELECT first, table_id, partition, is_base, false FROM (SELECT unnest($1::text[]) AS first, unnest($2::text[]) AS beyond) keys,
		LATERAL (SELECT * FROM locations WHERE key >= first AND key < beyond AND NOT dropped AND table_id <> ALL($4) OFFSET 0) found`
	// The index mostly holds nothing from the first of many keys to the last, which one probe shows.
	usersOfManySQL = usersSQL + ` WHERE (SELECT true FROM locations WHERE key >= $5 AND key < $6 AND NOT dropped ORDER BY key LIMIT 1)`
	manyKeys       = 10
)

// Usage is what the index of locations says of some directories. It holds for as long as their keys are claimed.
type Usage struct {
	keys    []string
	leaving Leaving
	inUse   map[string]bool
	above   map[string][]user
	// clusters are all the HDFS clusters in the index, if a key is on one.
	clusters []string
}

func newUsage(keys []string, leaving Leaving) *Usage {
	return &Usage{keys: keys, leaving: leaving, inUse: map[string]bool{}, above: map[string][]user{}}
}

// FindUsers looks the keys up. The result is filled in when tx is next flushed.
func FindUsers(tx *pg.Tx, keys []string, leaving Leaving) *Usage {
	usage := newUsage(keys, leaving)
	sql, args := usage.query()
	tx.QueueRows(usage.scan, sql, args...)
	usage.findClusters(tx)
	return usage
}

func (usage *Usage) query() (sql string, args []any) {
	parents := make([]string, len(usage.keys))
	for i, key := range usage.keys {
		parents[i] = intent.Above(key)
	}
	ends := intent.SubtreeEnds(usage.keys)
	args = []any{usage.keys, ends, intent.Enclosing(slices.Compact(parents)), append([]int64{}, usage.leaving.Tables...)}
	if len(ends) < manyKeys {
		return usersSQL, args
	}
	return usersOfManySQL, append(args, slices.Min(usage.keys), slices.Max(ends))
}

func (usage *Usage) scan(rows pgx.Rows) error {
	var u user
	var isAbove bool
	_, err := pgx.ForEachRow(rows, []any{&u.key, &u.table, &u.partition, &u.isBase, &isAbove}, func() error {
		switch {
		case usage.leaving.includes(u):
		case isAbove:
			usage.above[u.key] = append(usage.above[u.key], u)
		default:
			usage.inUse[u.key] = true
		}
		return nil
	})
	return err
}

// Owned reports whether a key above those looked up is some object's own directory, default partitions aside.
func (usage *Usage) Owned(key string) bool { return len(usage.above[key]) > 0 }

// InUse returns those of the keys whose directory holds data of an object that is staying: it is the object's directory, lies
// above it, or lies within a partition or an unpartitioned table.
func (s *Store) InUse(ctx context.Context, q pg.Querier, usage *Usage) (map[string]bool, error) {
	inUse, err := usage.overlaps(ctx, q)
	if err != nil {
		return nil, err
	}
	originals := usage.aliases()
	if len(originals) == 0 {
		return inUse, nil
	}
	aliased := newUsage(slices.Collect(maps.Keys(originals)), usage.leaving)
	sql, args := aliased.query()
	rows, err := q.Query(ctx, sql, args...)
	if err == nil {
		err = aliased.scan(rows)
	}
	if err != nil {
		return nil, err
	}
	suspects, err := aliased.overlaps(ctx, q)
	for alias, suspect := range suspects {
		for _, key := range originals[alias] {
			inUse[key] = inUse[key] || suspect && s.mayBeOne(ctx, key, alias)
		}
	}
	return inUse, err
}

// overlaps is Store.InUse for the keys as they are spelled.
func (usage *Usage) overlaps(ctx context.Context, q pg.Querier) (map[string]bool, error) {
	inUse, leaving := usage.inUse, usage.leaving
	var probes defaultProbes
	var parent string
	var users []user
	for _, key := range usage.keys {
		if above := intent.Above(key); above != parent { // neighbours mostly share theirs
			parent, users = above, usage.around(above)
		}
		for _, u := range users {
			if u.partition = strings.TrimSuffix(key[len(u.key):], "/"); !u.isBase {
				inUse[key] = true
			} else if !inUse[key] && !leaving.includes(u) {
				probes.add(key, u)
			}
		}
	}
	return inUse, probes.run(ctx, q, leaving, inUse)
}

// around returns the users of a directory and of those above it that may have data in it.
func (usage *Usage) around(key string) (users []user) {
	// A table that spans a whole database's directory does not stop the tables in it from being dropped.
	for withinDatabase := true; key != ""; key = intent.Above(key) {
		withinDatabase = withinDatabase && !slices.ContainsFunc(usage.above[key], func(u user) bool { return u.table == 0 })
		for _, u := range usage.above[key] {
			if u.isBase || withinDatabase {
				users = append(users, u)
			}
		}
	}
	return users
}

// defaultProbes look for partitions in their default place, which the index lacks, that overlap a directory under their base.
type defaultProbes struct {
	keys, from, to []string
	tables         []int64
}

func (p *defaultProbes) add(key string, base user) {
	between := func(from, to string) {
		p.keys, p.tables, p.from, p.to = append(p.keys, key), append(p.tables, base.table), append(p.from, from), append(p.to, to)
	}
	between(base.partition+"/", base.partition+"0")
	for _, enclosing := range intent.Enclosing([]string{base.partition + "/"}) {
		name := strings.TrimSuffix(enclosing, "/")
		between(name, name+"\x01")
	}
}

const defaultUsersSQL = `SELECT key, table_id, name FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[]) probe (key, id, first, beyond),
	LATERAL (SELECT * FROM partitions WHERE table_id = probe.id AND name >= first AND name < beyond AND path IS NULL OFFSET 0) found`

func (p *defaultProbes) run(ctx context.Context, q pg.Querier, leaving Leaving, inUse map[string]bool) error {
	if len(p.keys) == 0 {
		return nil
	}
	rows, err := q.Query(ctx, defaultUsersSQL, p.keys, p.tables, p.from, p.to)
	if err != nil {
		return err
	}
	var u user
	_, err = pgx.ForEachRow(rows, []any{&u.key, &u.table, &u.partition}, func() error {
		inUse[u.key] = inUse[u.key] || !leaving.includes(u)
		return nil
	})
	return err
}

// Owned reports whether a key is some object's own directory, default partitions aside.
func Owned(ctx context.Context, q pg.Querier, key string) (owned bool, err error) {
	err = q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM locations WHERE key = $1 AND NOT dropped)`, key).Scan(&owned)
	return owned, err
}

// OnObjectStore returns the names of a database's tables that have a partition or their own directory on an object store. With a
// table named, it looks only at that one.
func (s *Store) OnObjectStore(ctx context.Context, name TableName) (tables []string, _ error) {
	if !s.Files.HasBuckets() {
		return nil, nil
	}
	const sql = `SELECT DISTINCT t.name, substring(l.key FROM '^s3://[^/]*/') FROM tables t JOIN locations l ON l.table_id = t.id
		WHERE t.catalog = $1 AND t.database = $2 AND $3 IN ('', t.name) AND t.trash_id IS NULL AND l.key LIKE 's3://%' AND NOT l.dropped ORDER BY 1`
	rows, _ := s.DB.Query(ctx, sql, name.Catalog, name.Database, name.Table)
	var table, bucket string
	_, err := pgx.ForEachRow(rows, []any{&table, &bucket}, func() error {
		if s.Files.OnObjectStore(bucket) {
			tables = append(tables, table)
		}
		return nil
	})
	return slices.Compact(tables), err
}
