package statistics

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/thrift/codec"
)

// A page holds some 24 columns that have no sketches, or two that have. More would make a read of one column pay for many.
const pageBytes = 2000

// column is an encoded ColumnStatisticsObj and the name in it.
type column struct {
	name string
	body []byte
}

// columnsIn yields the name and the encoding of each column in the body of a page.
func columnsIn(page []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, body []byte) bool) {
		for rest := page; len(rest) > 0; {
			var body []byte
			body, rest = codec.CutString(rest)
			if name, _ := codec.CutString(body[fieldHeader:]); !yield(name, body) {
				return
			}
		}
	}
}

// pagesOf splits columns into pages.
func pagesOf(columns []column) iter.Seq[[]column] {
	return func(yield func([]column) bool) {
		for rest := columns; len(rest) > 0; {
			n, size := 1, len(rest[0].body)
			for ; n < len(rest) && size+len(rest[n].body) <= pageBytes; n++ {
				size += len(rest[n].body)
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

const (
	// manyPartitions is where probing for each starts to cost more than asking whether one pass would do.
	manyPartitions = 200

	pagesOfTable = ` FROM column_statistics WHERE table_id = $1`
	apartSQL     = `SELECT EXISTS (SELECT` + pagesOfTable + ` AND partition_id BETWEEN $2 AND $3 ORDER BY partition_id OFFSET $4 LIMIT 1)`
)

// queryPages returns the partition's id and then the fields of each page of these partitions that holds any of the columns, in the
// order of ids, which must be sorted. Pages of other partitions may be among them.
func queryPages(ctx context.Context, q pg.Querier, table int64, ids []int64, fields, engine string, columns []string) (pgx.Rows, error) {
	first, last := ids[0], ids[len(ids)-1]
	// Ids that lie apart may still be neighbours in this table, as all tables draw on one sequence.
	apart := last-first >= int64(2*len(ids))
	if apart && len(ids) >= manyPartitions {
		if err := q.QueryRow(ctx, apartSQL, table, first, last, 2*len(ids)).Scan(&apart); err != nil {
			return nil, err
		}
	}
	found := `SELECT partition_id, ` + fields + pagesOfTable + ` AND engine = $2 AND columns && $3`
	if apart {
		sql := `SELECT found.* FROM (SELECT unnest($4::bigint[]) AS wanted) given, LATERAL (` + found + ` AND partition_id = wanted OFFSET 0) found`
		return q.Query(ctx, sql, table, engine, columns, ids)
	}
	return q.Query(ctx, found+` AND partition_id BETWEEN $4 AND $5 ORDER BY partition_id`, table, engine, columns, first, last)
}

func int64Of(raw []byte) int64 { return int64(binary.BigEndian.Uint64(raw)) }

// storedPage is where a page lies, which holds while the table is locked.
type storedPage struct {
	at      pgtype.TID
	columns []string
}

// findPages returns the pages that hold any of these columns, by partition.
func findPages(ctx context.Context, tx *pg.Tx, table int64, ids []int64, engine string, columns []string) (map[int64][]storedPage, error) {
	rows, err := queryPages(ctx, tx, table, slices.Sorted(slices.Values(ids)), `ctid, columns`, engine, columns)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	pages, decoded := make(map[int64][]storedPage, len(ids)), map[string][]string{}
	for rows.Next() {
		raw := rows.RawValues()
		page := storedPage{at: pgtype.TID{BlockNumber: binary.BigEndian.Uint32(raw[1]), OffsetNumber: binary.BigEndian.Uint16(raw[1][4:]), Valid: true}}
		if page.columns = decoded[string(raw[2])]; page.columns == nil {
			var names []string
			if err := rows.Scan(nil, nil, &names); err != nil {
				return nil, err
			}
			page.columns, decoded[string(raw[2])] = names, names
		}
		pages[int64Of(raw[0])] = append(pages[int64Of(raw[0])], page)
	}
	return pages, rows.Err()
}

// pageWriter gathers the changes that give partitions new statistics.
type pageWriter struct {
	replaced     pg.Column[pgtype.TID]
	replacements pg.Column[[]byte]

	// outdated are pages that hold some of the new columns and are not simply replaced.
	outdated []outdatedPages

	partitions pg.Column[int64]
	lists      pg.Column[string] // each a literal of an array
	bodies     pg.Column[[]byte]
}

type outdatedPages struct {
	pages   pgtype.FlatArray[pgtype.TID]
	columns []column
}

func sameName(name string, c column) bool { return name == c.name }

// put gives a partition these columns. It uses up stored.
func (w *pageWriter) put(partition int64, stored []storedPage, columns []column) {
	for page := range pagesOf(columns) {
		size := 0
		for _, c := range page {
			size += 4 + len(c.body)
		}
		body := make([]byte, 0, size)
		for _, c := range page {
			body = codec.AppendString(body, c.body)
		}
		if i := slices.IndexFunc(stored, func(s storedPage) bool { return slices.EqualFunc(s.columns, page, sameName) }); i >= 0 {
			w.replaced, w.replacements = append(w.replaced, stored[i].at), append(w.replacements, body)
			stored[i], stored = stored[0], stored[1:]
		} else {
			w.partitions, w.lists, w.bodies = append(w.partitions, partition), append(w.lists, arrayLiteral(page)), append(w.bodies, body)
		}
	}
	if len(stored) == 0 || len(columns) == 0 {
		return
	}
	if n := len(w.outdated); n == 0 || !slices.EqualFunc(w.outdated[n-1].columns, columns, func(a, b column) bool { return a.name == b.name }) {
		w.outdated = append(w.outdated, outdatedPages{columns: columns})
	}
	last := &w.outdated[len(w.outdated)-1]
	for _, page := range stored {
		last.pages = append(last.pages, page.at)
	}
}

var escapeElement = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral spells names as an array, since an array of arrays must be rectangular.
func arrayLiteral(columns []column) string {
	literal := []byte{'{'}
	for _, c := range columns {
		literal = append(append(append(literal, '"'), escapeElement.Replace(c.name)...), '"', ',')
	}
	literal[len(literal)-1] = '}'
	return string(literal)
}

const (
	replacePagesSQL = `UPDATE column_statistics SET analyzed_at = $1, body = given.body
		FROM (SELECT unnest($2::tid[]) AS page, unnest($3::bytea[]) AS body) given WHERE ctid = given.page`
	addPagesSQL = `INSERT INTO column_statistics (table_id, engine, analyzed_at, partition_id, columns, body)
		SELECT $1, $2, $3, unnest($4::bigint[]), unnest($5::text[])::text[], unnest($6::bytea[])`
)

func (w *pageWriter) queue(tx *pg.Tx, table int64, engine string) {
	now := time.Now().Unix()
	for _, some := range w.outdated {
		tx.Queue(`SELECT forget_statistics($1, $2)`, some.pages, namesOf(some.columns))
	}
	if len(w.replaced) > 0 {
		tx.Queue(replacePagesSQL, now, w.replaced, w.replacements)
	}
	if len(w.partitions) > 0 {
		tx.Queue(addPagesSQL, table, engine, now, w.partitions, w.lists, w.bodies)
	}
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}
