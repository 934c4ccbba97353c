package partitions

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/partitions/partname"
	"github.com/metastored/metastored/partitions/predicate"
)

// ErrStale means that the table has been renamed, moved, dropped or given other keys since it was read.
var ErrStale = errors.New("the table has changed")

const (
	currentTable   = `(SELECT id FROM tables WHERE id = $1 AND layout = $2)`
	ofCurrentTable = ` FROM partitions WHERE table_id = ` + currentTable
	byName         = ` ORDER BY name LIMIT $3`
	// Sorting by an expression stops the planner from walking the index of names when a narrower path exists.
	sortedByName = ` ORDER BY name || '' LIMIT $3`
)

// statement is the part of a query after its columns.
type statement struct {
	from, order string
	args        []any
	// recheck is set if the SQL may choose too much.
	recheck func(name []byte) bool
	// names are those that are asked for, if there are several, in order.
	names []string
}

func (s Selector) compile(t *Table) (statement, error) {
	var limit *int
	if s.limited {
		limit = &s.limit
	}
	st := statement{from: ofCurrentTable, order: byName, args: []any{t.ID, t.Layout, limit}}
	switch {
	case s.names != nil:
		names, err := s.names(t)
		if err != nil {
			return st, err
		}
		if len(names) == 1 {
			st.from, st.order, st.args = st.from+` AND name = $4`, ` LIMIT $3`, append(st.args, names[0])
			break
		}
		slices.Sort(names)
		st.names = slices.Compact(names)
		// One probe a name, in the order given, whatever the planner believes about the table's size.
		st.from = ` FROM (SELECT unnest($4::text[]) AS wanted) given, LATERAL (SELECT *` + ofCurrentTable + ` AND name = wanted LIMIT 1) found`
		st.order, st.args = ` LIMIT $3`, append(st.args, st.names)
	case s.where != nil:
		where, err := s.where(t.Schema)
		if err != nil {
			return st, err
		}
		condition := where.SQL(len(st.args) + 1)
		if condition.Text == "true" && condition.Exact {
			break
		}
		st.filter(where, condition, s.anyOrder)
		if !condition.Exact {
			var values []string
			st.args[2], st.recheck = nil, func(name []byte) bool {
				values = partname.AppendValues(values[:0], string(name))
				return where.Matches(values)
			}
		}
	}
	if len(s.order) > 0 {
		st.order = ` ORDER BY `
		for _, o := range s.order {
			if o.Key < 0 || o.Key >= len(t.Keys) {
				return st, fault.Refused.Errorf("table %v has no partition key at position %d to sort by", t, o.Key)
			}
			direction := "ASC"
			if o.Descending {
				direction = "DESC"
			}
			st.order += fmt.Sprintf("keys[%d] %s, ", o.Key+1, direction)
		}
		st.order += `name LIMIT $3`
	}
	return st, nil
}

// indexedKeys is how many of a table's keys lead an index.
const indexedKeys = 3

// filter adds a condition. Each inner order steers the planner to one index, whatever it believes about the table's size.
func (st *statement) filter(where *predicate.Predicate, condition predicate.Condition, anyOrder bool) {
	st.args, st.order = append(st.args, condition.Args...), ` LIMIT $3`
	inRanges := st.from + ` AND ` + condition.Text + ` ORDER BY sort_key`
	switch key, values := where.Pinned(indexedKeys); {
	case values != nil:
		st.args = append(st.args, values)
		st.from = fmt.Sprintf(` FROM (SELECT unnest($%d::bytea[]) AS pinned) given, LATERAL (SELECT *%s AND cardinality(keys) >= %d
			AND keys[%[3]d] BETWEEN pinned AND pinned AND (%s) IS TRUE ORDER BY keys[%[3]d] OFFSET 0) found`, len(st.args), st.from, key+1, condition.Text)
	case condition.Ranges != "":
		st.from = ` FROM ` + condition.Ranges + `, LATERAL (SELECT *` + inRanges + ` OFFSET 0) found`
	case anyOrder:
		st.from = inRanges
	default:
		st.from = ` FROM (SELECT *` + inRanges + ` OFFSET 0) found`
	}
	if !anyOrder {
		st.order = sortedByName
	}
}

// manyNames is where probing for each name starts to cost more than asking whether one pass would do.
const manyNames = 200

// A name that is not wanted costs a pass less than a probe costs, so some may lie between.
const apartSQL = `SELECT EXISTS (SELECT FROM partitions WHERE table_id = $1 AND name BETWEEN $2 AND $3 ORDER BY name OFFSET $4 LIMIT 1)`

// passOver reads names that lie close together, as an engine's mostly do, in one pass over the index.
func (st *statement) passOver(ctx context.Context, q pg.Querier, t *Table) error {
	wanted, apart := st.names, false
	first, last := wanted[0], wanted[len(wanted)-1]
	if err := q.QueryRow(ctx, apartSQL, t.ID, first, last, len(wanted)*3/2).Scan(&apart); err != nil || apart {
		return err
	}
	st.from, st.order = ofCurrentTable+` AND name BETWEEN $4 AND $5`, byName
	st.args = []any{t.ID, t.Layout, nil, first, last}
	st.recheck = func(name []byte) bool {
		for wanted[0] < string(name) {
			wanted = wanted[1:]
		}
		return wanted[0] == string(name)
	}
	return nil
}

// scan visits the raw columns of each chosen partition in the order of names. The name must be the column at nameAt.
func scan(ctx context.Context, q pg.Querier, t *Table, s Selector, columns string, nameAt int, visit func([][]byte) error) error {
	st, err := s.compile(t)
	if err != nil {
		return t.unlessStale(ctx, q, err)
	}
	if len(st.names) >= manyNames && s.order == nil {
		if err := st.passOver(ctx, q, t); err != nil {
			return err
		}
	}
	rows, err := q.Query(ctx, `SELECT `+columns+st.from+st.order, st.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	count := 0
	for (!s.limited || count < s.limit) && rows.Next() {
		raw := rows.RawValues()
		if st.recheck != nil && !st.recheck(raw[nameAt]) {
			continue
		}
		if err := visit(raw); err != nil {
			return err
		}
		count++
	}
	if rows.Close(); rows.Err() != nil || count > 0 {
		return rows.Err()
	}
	return t.unlessStale(ctx, q, nil)
}

// unlessStale returns ErrStale in place of an outcome that may only be due to an old layout. A layout never comes back, so one
// that is current now has been so throughout.
func (t *Table) unlessStale(ctx context.Context, q pg.Querier, outcome error) error {
	var current bool
	if err := q.QueryRow(ctx, `SELECT EXISTS `+currentTable, t.ID, t.Layout).Scan(&current); err != nil {
		return err
	} else if !current {
		return ErrStale
	}
	return outcome
}

// Require makes tx fail with ErrStale if the layout is no longer current.
func (t *Table) Require(tx *pg.Tx) {
	tx.Require(ErrStale, `SELECT require(EXISTS `+currentTable+`)`, t.ID, t.Layout)
}

func scanRecords(ctx context.Context, q pg.Querier, t *Table, s Selector, visit func(record) error) error {
	return scan(ctx, q, t, s, recordColumns, 3, func(columns [][]byte) error { return visit(recordOf(columns)) })
}

// Select returns the chosen rows, by name.
func Select(ctx context.Context, q pg.Querier, t *Table, s Selector) (rows []Row, err error) {
	err = scanRecords(ctx, q, t, s, func(r record) error {
		rows = append(rows, r.row())
		return nil
	})
	return rows, err
}

// batchRows bounds the memory of work on all partitions of a table.
const batchRows = 10_000

// EachBatch visits all rows by name, some at a time. visit may write to them, but not rename them.
func EachBatch(ctx context.Context, tx *pg.Tx, t *Table, visit func([]Row) error) error {
	const sql = `SELECT ` + recordColumns + ` FROM partitions WHERE table_id = $1 AND name > $2` + byName
	for after := ""; ; {
		found, err := tx.Query(ctx, sql, t.ID, after, batchRows)
		if err != nil {
			return err
		}
		rows, err := pgx.CollectRows(found, func(row pgx.CollectableRow) (Row, error) { return recordOf(row.RawValues()).row(), nil })
		if err != nil || len(rows) == 0 {
			return err
		}
		after = rows[len(rows)-1].Name
		if err := visit(rows); err != nil {
			return err
		}
	}
}

// A Ref is what is needed of a partition to find and vouch for its statistics.
type Ref struct {
	ID, WriteID int64
	Name        string
}

// Refs returns the chosen partitions by name. Their write ids are left at zero unless they are wanted.
func Refs(ctx context.Context, q pg.Querier, t *Table, s Selector, withWriteIDs bool) (refs []Ref, err error) {
	columns := `id, name`
	if withWriteIDs {
		columns += fmt.Sprintf(`, substr(body, 1, %d)`, valuesAt)
	}
	err = scan(ctx, q, t, s, columns, 1, func(raw [][]byte) error {
		ref := Ref{ID: int64(binary.BigEndian.Uint64(raw[0])), Name: string(raw[1])}
		if withWriteIDs {
			ref.WriteID = writeIDOf(raw[2])
		}
		refs = append(refs, ref)
		return nil
	})
	return refs, err
}

// ScanNames visits the chosen names in order. A name's bytes last only for the visit.
func ScanNames(ctx context.Context, q pg.Querier, t *Table, s Selector, visit func(name []byte) error) error {
	if s.names == nil && s.where == nil && s.order == nil && !s.limited {
		return scanAllNames(ctx, q, t, visit)
	}
	return scan(ctx, q, t, s, `name`, 0, func(columns [][]byte) error { return visit(columns[0]) })
}

// A row costs more to send than a name does to find, so names come many to a row. No name holds a line break.
const allNamesSQL = `WITH RECURSIVE pages (last, names) AS (
		SELECT '' COLLATE "C", NULL::text COLLATE "C"
		UNION ALL SELECT ` + lastLine + `, page.names FROM pages, LATERAL (SELECT string_agg(name, E'\n') AS names FROM
			(SELECT name FROM partitions WHERE table_id = ` + currentTable + ` AND name > pages.last ORDER BY name LIMIT 2000) next) page
		WHERE pages.last IS NOT NULL)
	SELECT names FROM pages WHERE names IS NOT NULL`

// The last name lies within $3 bytes of the end. To compare every name, or to count every character, would add a quarter.
const lastLine = `convert_from(decode(split_part(encode(substr(textsend(page.names), octet_length(page.names) - $3), 'escape'),
	E'\n', -1), 'escape'), 'UTF8') COLLATE "C"`

func scanAllNames(ctx context.Context, q pg.Querier, t *Table, visit func(name []byte) error) error {
	rows, err := q.Query(ctx, allNamesSQL, t.ID, t.Layout, MaxName)
	if err != nil {
		return err
	}
	defer rows.Close()
	found := false
	for ; rows.Next(); found = true {
		for name := range bytes.SplitSeq(rows.RawValues()[0], []byte{'\n'}) {
			if err := visit(name); err != nil {
				return err
			}
		}
	}
	if rows.Err() != nil || found {
		return rows.Err()
	}
	return t.unlessStale(ctx, q, nil)
}

// Count returns how many partitions are chosen.
func Count(ctx context.Context, q pg.Querier, t *Table, s Selector) (count int, err error) {
	s.anyOrder, s.order = true, nil
	st, err := s.compile(t)
	if err != nil || st.recheck != nil {
		err = ScanNames(ctx, q, t, s, func([]byte) error {
			count++
			return nil
		})
		return count, err
	}
	if err := q.QueryRow(ctx, `SELECT count(*) FROM (SELECT`+st.from+st.order+`) chosen`, st.args...).Scan(&count); err != nil || count > 0 {
		return count, err
	}
	return 0, t.unlessStale(ctx, q, nil)
}

// A tuple id cannot be reached by a scan, whatever the planner believes about the table's size.
const namedTuples = `ctid = ANY (ARRAY(SELECT (SELECT ctid FROM partitions WHERE table_id = $1 AND name = wanted)
	FROM (SELECT unnest($2::text[]) AS wanted) given))`
