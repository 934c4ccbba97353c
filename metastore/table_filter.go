package metastore

import (
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/metastored/metastored/internal/fault"
	"github.com/metastored/metastored/partitions/predicate"
	"github.com/metastored/metastored/thrift/codec"
)

const (
	filterField     = "hive_filter_field_"
	filterParameter = filterField + "params__"
)

var filterParameters = regexp.MustCompile(filterParameter + `([\w.\-]+)`)

// FilterTables returns the names of the tables that match a filter, in order. It has the grammar of a filter on partitions, with
// fields of a table in place of keys.
func (s *Store) FilterTables(ctx context.Context, database DatabaseName, filter string) (names []string, err error) {
	fields := []string{filterField + "tablename__", filterField + "tabletype__", filterField + "owner__", filterField + "last_access__"}
	types := []string{"string", "string", "string", "int"}
	var parameters []string
	for _, match := range filterParameters.FindAllStringSubmatch(filter, maxPartitionKeys) {
		if !slices.Contains(parameters, match[1]) {
			parameters, fields, types = append(parameters, match[1]), append(fields, strings.ToLower(match[0])), append(types, "string")
		}
	}
	chosen, err := predicate.ParseFilter(predicate.NewSchema(fields, types), filter)
	if err != nil {
		return nil, fault.Refused.Errorf("filter on tables: %w", err)
	}
	values := make([]string, len(fields))
	// Most filters ask for one value, and a table that has it holds those bytes.
	const holding = tablesOfDatabase + ` AND position($3::bytea IN body) > 0`
	err = s.scanBodies(ctx, func(id int64, body []byte) error {
		if filterValues(values, body, parameters); chosen.Matches(values) && checkPinned(ctx, TableName{database, values[0]}, id) == nil {
			names = append(names, values[0])
		}
		return nil
	}, holding, database.Catalog, database.Database, append([]byte{}, chosen.RequiredText()...))
	return names, err
}

// filterValues reads what a filter can name out of an encoded table: four fields, and then the parameters.
func filterValues(values []string, body []byte, parameters []string) {
	const fieldHeader, mapHeader = 3, 6
	text := func(field []byte) string {
		value, _ := codec.CutString(field[fieldHeader:])
		return string(value)
	}
	clear(values)
	for id, field, rest := codec.CutField(body); field != nil; id, field, rest = codec.CutField(rest) {
		switch id {
		case fieldTableName:
			values[0] = text(field)
		case fieldTableType:
			values[1] = text(field)
		case fieldOwner:
			values[2] = text(field)
		case fieldLastAccess:
			values[3] = strconv.Itoa(int(int32(binary.BigEndian.Uint32(field[fieldHeader:]))))
		case fieldParameters:
			for entries := field[fieldHeader+mapHeader:]; len(entries) > 0; {
				var key, value []byte
				key, entries = codec.CutString(entries)
				value, entries = codec.CutString(entries)
				if at := slices.Index(parameters, string(key)); at >= 0 {
					values[4+at] = string(value)
				}
			}
		}
	}
}
