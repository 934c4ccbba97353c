package metastore

import (
	"context"

	"github.com/metastored/metastored/internal/fault"
)

// Pins say which tables and databases some names stood for when a call was authorized. To that call, another one under such
// a name does not exist.
type Pins struct {
	tables    map[TableName]int64
	databases map[DatabaseName]int64
	noOthers  bool
}

// Table pins a name to a table's id, or with 0 to none.
func (p *Pins) Table(name TableName, id int64) { pin(&p.tables, name, id) }

// NoOtherTables pins every name that Table has not to none.
func (p *Pins) NoOtherTables() { p.noOthers = true }

// Database pins a name to a database's id, or with 0 to none.
func (p *Pins) Database(name DatabaseName, id int64) { pin(&p.databases, name, id) }

// pin leaves a name that was seen to stand for two objects standing for none.
func pin[N comparable](pins *map[N]int64, name N, id int64) {
	if earlier, seen := (*pins)[name]; seen && earlier != id {
		id = 0
	} else if *pins == nil {
		*pins = map[N]int64{}
	}
	(*pins)[name] = id
}

type pinsKey struct{}

// WithPins returns a context that is held to pins, which must no longer change.
func WithPins(ctx context.Context, pins *Pins) context.Context {
	return context.WithValue(ctx, pinsKey{}, pins)
}

// checkPinned is for whatever has found a table's id by its name, before it acts on it.
func checkPinned(ctx context.Context, name TableName, id int64) error {
	if pins, ok := ctx.Value(pinsKey{}).(*Pins); ok {
		if pinned, ok := pins.tables[name]; (ok || pins.noOthers) && pinned != id {
			return fault.NotFound.Errorf("%s.%s.%s table not found: the one of that name is newer than this call", name.Catalog, name.Database, name.Table)
		}
	}
	return nil
}

func checkPinnedDatabase(ctx context.Context, name DatabaseName, id int64) error {
	if pins, ok := ctx.Value(pinsKey{}).(*Pins); ok {
		if pinned, ok := pins.databases[name]; ok && pinned != id {
			return fault.NotFound.Errorf("database %v not found: the one of that name is newer than this call", name)
		}
	}
	return nil
}

// pinnedTable ends the reading of a table by its name.
func pinnedTable(ctx context.Context, name TableName, t *Table, err error) (*Table, error) {
	if err == nil {
		err = checkPinned(ctx, name, t.GetID())
	}
	if err != nil {
		return nil, orNoTable(err, name)
	}
	return t, nil
}
