package metastore

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/thrift/hms"
)

const tablesOfDatabase = ` FROM tables WHERE catalog = $1 AND database = $2 AND trash_id IS NULL`

// tablesLike returns a query, less its columns, for tables. It knows only the prefix of the pattern.
func tablesLike(database DatabaseName, pattern Pattern, types []string) (sql string, args []any) {
	sql, args = tablesOfDatabase, []any{database.Catalog, database.Database}
	if pattern.prefix != "" {
		args = append(args, pattern.prefix)
		sql += ` AND name >= $3 AND name < $3 || chr(127)` // names are in ASCII
	}
	if len(types) > 0 {
		args = append(args, types)
		sql += ` AND type = ANY($` + strconv.Itoa(len(args)) + `)`
	}
	return sql, args
}

// TableNames returns the names of a database's tables that match, in order. With types, only tables of those count.
func (s *Store) TableNames(ctx context.Context, database DatabaseName, pattern Pattern, types ...string) ([]string, error) {
	sql, args := tablesLike(database, pattern, types)
	// A row costs more to send than a name does to find. No name holds a line break.
	var lines string
	err := s.DB.QueryRow(ctx, `SELECT coalesce(string_agg(name, E'\n'), '') FROM (SELECT name`+sql+` ORDER BY name) found`, args...).Scan(&lines)
	if lines == "" {
		return nil, err
	}
	return pattern.filter(strings.Split(lines, "\n")), err
}

// TablesOf returns all tables of a database, by name.
func TablesOf(ctx context.Context, q pg.Querier, database DatabaseName) ([]*Table, error) {
	return queryTables(ctx, q, `SELECT `+tableColumns+tablesOfDatabase+` ORDER BY name`, database.Catalog, database.Database)
}

func queryTables(ctx context.Context, q pg.Querier, sql string, args ...any) ([]*Table, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Table, error) { return scanTable(row) })
}

// EachTable visits the tables whose database and name match, in order, holding only a few in memory and no connection.
func (s *Store) EachTable(ctx context.Context, catalog string, databases, tables Pattern, types []string, visit func(*Table) error) error {
	return s.EachEncodedTable(ctx, catalog, databases, tables, types, decoding(visit))
}

func decoding(visit func(*Table) error) func(*EncodedTable) error {
	return func(e *EncodedTable) error {
		t, err := e.Decode()
		if err != nil {
			return err
		}
		return visit(t)
	}
}

// EachEncodedTable is EachTable without the decoding.
func (s *Store) EachEncodedTable(ctx context.Context, catalog string, databases, tables Pattern, types []string, visit func(*EncodedTable) error) error {
	names, err := DatabaseNames(ctx, s.DB, catalog, databases)
	for _, name := range names {
		if err := s.eachTableOf(ctx, DatabaseName{catalog, name}, tables, types, visit); err != nil {
			return err
		}
	}
	return err
}

func (s *Store) eachTableOf(ctx context.Context, database DatabaseName, tables Pattern, types []string, visit func(*EncodedTable) error) error {
	names, err := s.TableNames(ctx, database, tables, types...)
	if err != nil {
		return err
	}
	_, err = s.EachNamedEncodedTable(ctx, database, names, Pattern{}, visit)
	return err
}

// ScanOutlines visits the outlines of a database's tables that match, in order. It may hold a connection meanwhile.
func (s *Store) ScanOutlines(ctx context.Context, database DatabaseName, tables Pattern, types []string, visit func(*hms.Table)) error {
	visitBody := func(_ int64, body []byte) error {
		t, err := outlineOf(body)
		if err == nil {
			visit(t)
		}
		return err
	}
	if tables.regex != nil { // the names show which are worth reading
		return s.eachTableOf(ctx, database, tables, types, func(e *EncodedTable) error { return visitBody(e.row.id, e.row.table.body) })
	}
	sql, args := tablesLike(database, tables, types)
	return s.scanBodies(ctx, visitBody, sql, args...)
}

// scanBodies visits encoded tables by name, given a query less its columns. A body lasts only for the visit.
func (s *Store) scanBodies(ctx context.Context, visit func(id int64, body []byte) error, from string, args ...any) error {
	rows, err := s.DB.Query(ctx, `SELECT id, body`+from+` ORDER BY name`, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		raw := rows.RawValues()
		if err := visit(int64(binary.BigEndian.Uint64(raw[0])), raw[1]); err != nil {
			return err
		}
	}
	return rows.Err()
}

// EachNamedTable is EachTable for those of the named tables that exist.
func (s *Store) EachNamedTable(ctx context.Context, database DatabaseName, names []string, visit func(*Table) error) error {
	_, err := s.EachNamedEncodedTable(ctx, database, names, Pattern{}, decoding(visit))
	return err
}

// EachNamedEncodedTable is EachEncodedTable for those of the named tables that exist and match. It returns how many those are.
func (s *Store) EachNamedEncodedTable(ctx context.Context, database DatabaseName, names []string, pattern Pattern, visit func(*EncodedTable) error) (count int, _ error) {
	const batch = 256
	const sql = `SELECT found.*, wanted FROM (SELECT unnest($3::text[]) AS wanted) given,
		LATERAL (SELECT ` + tableColumns + tablesOfDatabase + ` AND name = wanted LIMIT 1) found`
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = NormalizeName(name)
	}
	slices.Sort(names)
	for some := range slices.Chunk(pattern.filter(slices.Compact(names)), batch) {
		rows, err := s.DB.Query(ctx, sql, database.Catalog, database.Database, some)
		if err != nil {
			return count, err
		}
		name := TableName{DatabaseName: database}
		found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*EncodedTable, error) {
			e := &EncodedTable{}
			if err := row.Scan(append(e.row.columns(), &name.Table)...); err != nil || checkPinned(ctx, name, e.row.id) != nil {
				return nil, err
			}
			return e, nil
		})
		found = slices.DeleteFunc(found, func(e *EncodedTable) bool { return e == nil })
		for i := 0; i < len(found) && err == nil; i++ {
			err = visit(found[i])
		}
		if count += len(found); err != nil {
			return count, err
		}
	}
	return count, nil
}

// MaterializedViews returns those of a catalog, in order. An empty database stands for all.
func (s *Store) MaterializedViews(ctx context.Context, in DatabaseName) ([]*Table, error) {
	const sql = `SELECT ` + tableColumns + ` FROM tables WHERE type = '` + MaterializedView + `' AND trash_id IS NULL
		AND (catalog = $1 AND $2::text IN ('', database)) IS TRUE ORDER BY database, name`
	return queryTables(ctx, s.DB, sql, in.Catalog, in.Database)
}

// TablesMentioning returns the tables, of any catalog, that may have a parameter. It spares decoding all the others.
func (s *Store) TablesMentioning(ctx context.Context, parameter string) ([]TableName, error) {
	const sql = `SELECT catalog, database, name FROM tables WHERE trash_id IS NULL AND position($1::bytea IN body) > 0`
	rows, err := s.DB.Query(ctx, sql, []byte(parameter))
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (name TableName, err error) {
		err = row.Scan(&name.Catalog, &name.Database, &name.Table)
		return name, err
	})
}

// SearchTables returns, in order, a page of the tables whose database.name holds the text. An empty database stands for all.
func SearchTables(ctx context.Context, q pg.Querier, in DatabaseName, text string, offset, limit int) ([]*Table, error) {
	const sql = `SELECT ` + tableColumns + ` FROM tables WHERE catalog = $1 AND trash_id IS NULL
		AND database BETWEEN $2::text AND coalesce(nullif($2, ''), chr(127)) AND strpos(database || '.' || name, $3) > 0 ORDER BY database, name OFFSET $4 LIMIT $5`
	return queryTables(ctx, q, sql, in.Catalog, in.Database, NormalizeName(text), offset, limit)
}
