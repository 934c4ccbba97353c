package server_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/metastored/metastored/app"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/lifecycle/lifecycletest"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/server/wire/wiretest"
	"github.com/metastored/metastored/thrift/hms"
)

// numbered creates a view, which needs no directories, with the partitions k=0 up to k=count-1, and returns their names in order.
func (c *caller) numbered(view string, count int, columns ...*hms.FieldSchema) (names []string) {
	c.Helper()
	table := lifecycletest.NewTable(view, "k")
	table.TableType, table.PartitionKeys[0].Type, table.Sd.Cols = "VIRTUAL_VIEW", "string", append(table.Sd.Cols, columns...)
	c.ok(c.CreateTable(c.Context(), table))
	parts := make([]*hms.Partition, count)
	for i := range parts {
		parts[i], names = &hms.Partition{DbName: "default", TableName: view, Values: []string{strconv.Itoa(i)}}, append(names, fmt.Sprint("k=", i))
	}
	must(c.AddPartitions(c.Context(), parts)).in(c)
	slices.Sort(names)
	return names
}

func (c *caller) listed(what string, got outcome[[]*hms.Partition], want []string) {
	c.Helper()
	var names []string
	for _, p := range got.value {
		names = append(names, "k="+p.Values[0])
	}
	if got.err != nil || !slices.Equal(names, want) {
		c.Errorf("%s: got %d partitions and %v, want these %d in order", what, len(names), got.err, len(want))
	}
}

func everyNth(n int, names []string) (some []string) {
	for chunk := range slices.Chunk(names, n) {
		some = append(some, chunk[0])
	}
	return some
}

func TestALargeTableIsRekeyedWholeAndListedInOrder(t *testing.T) {
	c := start(t, app.Config{})
	names := c.numbered("v", 16_100)
	table := c.table("v")
	table.PartitionKeys[0].Type = "int"
	c.ok(c.AlterTable(t.Context(), "default", "v", table))

	from := func(least int) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return must(strconv.Atoi(name[2:])).in(c) < least })
	}
	for _, least := range []int{99, 100, 9_990} { // one over the size that is sorted in memory, that size, and less
		c.listed(fmt.Sprint("from ", least), must(c.GetPartitionsByFilter(t.Context(), "default", "v", fmt.Sprint("k >= ", least), -1)), from(least))
	}
	c.listed("the first few", must(c.GetPartitionsByFilter(t.Context(), "default", "v", "k >= 2", 5)), from(2)[:5])

	withGaps := slices.DeleteFunc(slices.Clone(names[100:500]), func(name string) bool { return name[len(name)-1] == '7' })
	for what, wanted := range map[string][]string{"side by side": names[:300], "with gaps": withGaps, "far apart": everyNth(50, names)} {
		asked := append([]string{"k=10x", wanted[7], "k=" + wanted[len(wanted)-1][2:] + "x"}, wanted...)
		c.listed(what, must(c.GetPartitionsByNames(t.Context(), "default", "v", asked)), wanted)
	}

	var listers sync.WaitGroup
	for range 3 {
		other := wiretest.Dial(t, c.server.ThriftAddress)
		listers.Go(func() { c.listed("all", must(other.GetPartitions(t.Context(), "default", "v", -1)), names) })
	}
	listers.Wait()
}

// The test plays a second alter, which has written the last row and brings the same new descriptor.
func TestALargeAlterStoresItsDescriptorsOnlyAfterItsRows(t *testing.T) {
	c := start(t, app.Config{})
	names := c.numbered("v", 300)
	parts := must(c.GetPartitions(t.Context(), "default", "v", -1)).in(c)
	for _, p := range parts {
		p.Sd = lifecycletest.NewTable("v").Sd
	}
	db := must(pg.Open(t.Context(), c.server.Config.DatabaseURL)).in(c)
	defer db.Close()
	altered := make(chan error, 1)
	c.ok(db.InTx(t.Context(), func(tx *pg.Tx) error {
		tx.Queue(`SET LOCAL lock_timeout = '200ms'`) // before PostgreSQL would look for a deadlock, and end one of the two
		must(tx.Exec(t.Context(), `SELECT FROM partitions WHERE name = $1 FOR UPDATE`, names[len(names)-1])).in(c)
		go func() { altered <- c.AlterPartitions(t.Context(), "default", "v", parts) }()
		const waitSQL = `SELECT EXISTS (SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))), pg_sleep(0.01)`
		for waits := false; !waits; {
			c.ok(tx.QueryRow(t.Context(), waitSQL).Scan(&waits, nil))
		}
		var same partitions.DescriptorSet
		_, err := same.Add(lifecycletest.NewTable("v").Sd)
		same.Store(tx)
		return err
	}))
	c.ok(<-altered)
	if got := must(c.GetPartitionByName(t.Context(), "default", "v", names[0])).in(c); got.Sd == nil {
		t.Fatalf("left %v", got)
	}
}
