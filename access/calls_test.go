//go:build linux

package access_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/metastored/metastored/app"
	"github.com/metastored/metastored/lifecycle/lifecycletest"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse"
)

func second[T any](_ T, err error) error { return err }

func (u *user) table(database, name string) *hms.Table {
	u.site.Helper()
	t, err := u.GetTableReq(u.site.Context(), &hms.GetTableRequest{CatName: new("hive"), DbName: database, TblName: name})
	u.site.ok(err)
	return t.Table
}

func TestNoKindOfLocationCanNameAnothersDirectory(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.put("landing/hers/file", "1\n", "alice", 0o644)
	hers, m := s.at("landing/hers"), s.mallory
	m.run("CREATE DATABASE m; CREATE TABLE m.t (id int) PARTITIONED BY (dt string); ALTER TABLE m.t ADD PARTITION (dt='1')")
	s.ok(os.Symlink(hers, s.at("warehouse/m.db/link")))

	for _, location := range []string{hers, "file:" + hers + "/new", s.at("warehouse/m.db/link"), s.at("warehouse/m.db/../../landing/hers")} {
		refused := func(err error) {
			t.Helper()
			s.denied(err, "mallory may not write to file:"+hers)
		}
		refused(m.CreateDatabase(ctx, &hms.Database{Name: "n", LocationUri: &location}))
		refused(m.CreateDatabase(ctx, &hms.Database{Name: "n", ManagedLocationUri: &location}))
		refused(m.AlterDatabase(ctx, "m", &hms.Database{LocationUri: &location}))
		for _, point := range []func(*hms.Table){
			func(t *hms.Table) { t.Sd.Location = &location },
			func(t *hms.Table) { t.Sd.SerdeInfo.Parameters["path"] = location },
		} {
			fresh, old := lifecycletest.NewTable("m.u"), m.table("m", "t")
			point(fresh)
			point(old)
			refused(m.CreateTable(ctx, fresh))
			refused(m.AlterTable(ctx, "m", "t", old))
			old.TableName = "renamed"
			refused(m.AlterTable(ctx, "m", "t", old))
		}
		p, err := m.GetPartition(ctx, "m", "t", []string{"1"})
		s.ok(err)
		p.Sd.Location = &location
		refused(m.AlterPartition(ctx, "m", "t", p))
		p.Values = []string{"2"}
		refused(second(m.AddPartition(ctx, p)))
		for _, statement := range []string{
			"CREATE DATABASE n LOCATION", "ALTER DATABASE m SET LOCATION", "CREATE EXTERNAL TABLE m.u (id int) LOCATION", "ALTER TABLE m.t SET LOCATION",
			"ALTER TABLE m.t ADD PARTITION (dt='2') LOCATION", "ALTER TABLE m.t PARTITION (dt='1') SET LOCATION",
		} {
			refused(second(m.try(statement + " '" + location + "'")))
		}
	}
	if entries, err := os.ReadDir(hers); len(entries) != 1 {
		t.Errorf("%v, %v", entries, err)
	}
}

func TestOnlyAnAdminChoosesAnOwner(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	table := lifecycletest.NewTable("t")
	table.Owner = new("admin")
	s.ok(errors.Join(s.alice.CreateTable(ctx, table), s.alice.CreateDatabase(ctx, &hms.Database{Name: "d", OwnerName: new("admin")})))
	d, err := s.alice.GetDatabase(ctx, "d")
	if table = s.alice.table("default", "t"); err != nil || table.GetOwner() != "alice" || d.GetOwnerName() != "alice" {
		t.Fatalf("%s, %v, %v", table.GetOwner(), d, err)
	}
	table.Owner, d.OwnerName = new("bob"), new("bob")
	s.denied(s.alice.AlterTable(ctx, "default", "t", table), "change an owner")
	s.denied(s.alice.AlterDatabase(ctx, "d", d), "change an owner")
	s.alice.mayNot("ALTER TABLE t SET OWNER USER bob", "change an owner")
	s.admin.run("ALTER TABLE t SET OWNER USER `Bob.Smith`")
	table.Owner = nil
	if s.ok(s.alice.AlterTable(ctx, "default", "t", table)); s.alice.table("default", "t").GetOwner() != "Bob.Smith" {
		t.Error("an alter that names no owner changed it")
	}
}

func TestATransactionOrLockIsItsCallersWhateverNameItGives(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	opened, err := s.alice.OpenTxns(ctx, &hms.OpenTxnRequest{NumTxns: 1, User: "mallory"})
	s.ok(err)
	lock, err := s.alice.Lock(ctx, &hms.LockRequest{User: "mallory", Component: []*hms.LockComponent{{Dbname: "default", Type: hms.LockType_SHARED_READ}}})
	s.ok(err)
	id := opened.TxnIds[0]
	s.denied(s.mallory.AbortTxn(ctx, &hms.AbortTxnRequest{Txnid: id}), "belongs to alice")
	s.denied(s.mallory.Unlock(ctx, &hms.UnlockRequest{Lockid: lock.Lockid}), "belongs to alice")
	s.mallory.mayNot(fmt.Sprint("ABORT TRANSACTIONS ", id), "belongs to alice")
	s.mallory.mayNot(fmt.Sprint("UNLOCK ", lock.Lockid), "belongs to alice")
	s.denied(second(s.mallory.Lock(ctx, &hms.LockRequest{Component: []*hms.LockComponent{{Dbname: "default", Type: hms.LockType_EXCLUSIVE}}})), "default")

	if _, ok := errors.AsType[*hms.NoSuchTxnException](s.mallory.AbortTxn(ctx, &hms.AbortTxnRequest{Txnid: id + 1000})); !ok {
		t.Error("a transaction that does not exist yet was not reported so")
	}
	for range 2 { // a repeat succeeds, as for anyone
		s.ok(s.alice.Unlock(ctx, &hms.UnlockRequest{Lockid: lock.Lockid}))
	}
	s.admin.run(fmt.Sprint("ABORT TRANSACTIONS ", id))
}

func TestANameIsJudgedAsItsHandlerReadsIt(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.alice.run("CREATE DATABASE shop; CREATE TRANSACTIONAL TABLE shop.orders (id int) STORED AS ORC")
	decoy := lifecycletest.NewTable("orders")
	decoy.DbName = "@hive#shop"
	s.ok(errors.Join(s.mallory.CreateDatabase(ctx, &hms.Database{Name: decoy.DbName}), s.mallory.CreateTable(ctx, decoy)))
	s.denied(s.mallory.DropTable(ctx, decoy.DbName, "orders", false), "shop.orders")
	s.denied(s.mallory.DropTable(ctx, " SHOP ", "Orders", false), "shop.orders")
	s.denied(s.mallory.DropDatabase(ctx, decoy.DbName, false, true), "shop")
}

func TestAViewIsItsOwnersAndItsDatabasesOwners(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.alice.run("CREATE DATABASE shop")
	s.set("warehouse/shop.db", "alice", "", 0o777)
	view := lifecycletest.NewTable("shop.v")
	view.TableType, view.ViewOriginalText = "VIRTUAL_VIEW", new("SELECT 1")
	s.ok(s.bob.CreateTable(ctx, view))
	view = s.mallory.table("shop", "v")
	s.denied(s.mallory.AlterTable(ctx, "shop", "v", view), "owns neither")
	s.denied(s.mallory.DropTable(ctx, "shop", "v", false), "owns neither")
	s.ok(errors.Join(s.bob.AlterTable(ctx, "shop", "v", view), s.alice.DropTable(ctx, "shop", "v", false)))
}

func TestOnStorageWithoutOwnersOthersSeeTheDefinitionButNoStatistics(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.alice.mayNot("CREATE DATABASE cloud LOCATION 'gs://bucket/cloud'", "does not own a database that holds")
	s.admin.run("CREATE DATABASE cloud LOCATION 'gs://bucket/cloud'; ALTER DATABASE cloud SET OWNER GROUP sales")
	s.alice.run("CREATE TABLE cloud.orders (id int) PARTITIONED BY (dt string); ALTER TABLE cloud.orders ADD PARTITION (dt='" + secret + "');" +
		"CREATE DATABASE inner_one LOCATION 'gs://bucket/cloud/inner'")
	s.ok(second(s.alice.UpdatePartitionColumnStatistics(ctx, statistics("cloud"))))
	s.bob.mayNot("CREATE DATABASE deeper LOCATION 'gs://bucket/cloud/inner/deeper'", "does not own")
	s.mallory.mayNot("CREATE TABLE cloud.t (id int)", "does not own the database")
	s.mallory.mayNot("DROP TABLE cloud.orders", "owns neither")
	s.mallory.sees("SHOW COLUMNS IN cloud.orders", "[[id] [dt]]")
	for who, want := range map[*user]int{s.bob: 1, s.mallory: 0} {
		names := []string{"dt=" + secret}
		sum, err := who.GetAggrStatsFor(ctx, &hms.PartitionsStatsRequest{DbName: "cloud", TblName: "orders", ColNames: []string{"id"}, PartNames: names})
		if s.ok(err); len(sum.ColStats) != want {
			t.Errorf("%s got %v", who.name, sum)
		}
	}
}

func TestAMaterializedViewCannotNameATableThatItsMakerMayNotRead(t *testing.T) {
	s := &shop{site: newSite(t)}
	s.open()
	view := lifecycletest.NewTable("v")
	view.TableType, view.CreationMetadata = "MATERIALIZED_VIEW", &hms.CreationMetadata{TablesUsed: []string{"shop.orders"}}
	s.denied(s.mallory.CreateTable(t.Context(), view), "shop.orders")
	s.ok(s.alice.CreateTable(t.Context(), view))
}

func TestAFunctionInASharedDatabaseStaysItsOwners(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.ok(s.alice.CreateFunction(ctx, function("default")))
	s.denied(s.mallory.AlterFunction(ctx, "default", "f", function("default")), "default")
	s.denied(s.mallory.DropFunction(ctx, "default", "f"), "default")
	s.ok(errors.Join(s.alice.AlterFunction(ctx, "default", "f", function("default")), s.alice.DropFunction(ctx, "default", "f")))
}

// pause is something to do once, when the gate holds the directory of a name.
type pause struct {
	at   string
	then func()
}

type pausing struct {
	warehouse.FS
	once *atomic.Pointer[pause]
}

func (p pausing) Hold(ctx context.Context, path string) (*warehouse.Held, error) {
	held, err := p.FS.Hold(ctx, path)
	if next := p.once.Load(); next != nil && strings.HasSuffix(path, next.at) && p.once.CompareAndSwap(next, nil) {
		next.then()
	}
	return held, err
}

func TestACallDoesNotLandOnATableThatTookTheNameAfterTheCheck(t *testing.T) {
	var once atomic.Pointer[pause]
	s := &shop{site: newSite(t, func(cfg *app.Config) {
		wrap := cfg.WrapFS
		cfg.WrapFS = func(inner warehouse.FS) warehouse.FS { return pausing{wrap(inner), &once} }
	})}
	s.alice.run("CREATE DATABASE shop")
	s.set("warehouse/shop.db", "alice", "", 0o777|fs.ModeSticky)
	const create = "CREATE EXTERNAL TABLE shop.orders (id int) PARTITIONED BY (dt string) LOCATION '@/landing/%s/orders' TBLPROPERTIES ('of'='%[1]s');" +
		"ALTER TABLE shop.orders ADD PARTITION (dt='" + secret + "')"
	// Each is held at the last directory that its rule looks at.
	const table, partition = "/orders", "/dt=" + secret
	for method, at := range map[string]string{
		"drop_table": table, "alter_table": table, "append_partition": table, "add_partition": table, "add_not_null_constraint": table,
		"drop_constraint": table, "delete_column_statistics_req": table, "grant_privileges": table, "markPartitionForEvent": table,
		"get_table": table, "get_table_objects_by_name": table, "get_partitions": table, "get_partition_names": table,
		"alter_partition": partition, "rename_partition": partition, "drop_partition": partition, "truncate_table": partition,
		"update_partition_column_statistics": partition, "get_aggr_stats_for": partition,
	} {
		s.mallory.run(fmt.Sprintf(create, "mallory"))
		once.Store(&pause{at, func() { s.admin.run("DROP TABLE shop.orders;" + fmt.Sprintf(create, "admin")) }})
		reply, err := s.call(s.mallory, method)
		if once.Load() != nil {
			t.Fatalf("%s was not checked: %v", method, err)
		}
		telltale := map[string]string{"get_partition_names": secret, "get_table_objects_by_name": "admin"}[method]
		emptyAsIfMissing := telltale != "" && err == nil && !strings.Contains(reply, telltale)
		if !emptyAsIfMissing && !strings.Contains(fmt.Sprint(err), "newer than this call") {
			t.Errorf("%s: %q, %v", method, reply, err)
		}
		s.admin.run("DROP TABLE shop.orders")
	}

	s.mallory.run(fmt.Sprintf(create, "mallory"))
	once.Store(&pause{table, func() { s.admin.run("CREATE TABLE shop.late (id int)") }})
	names, err := s.mallory.GetTableNamesByFilter(t.Context(), "shop", `hive_filter_field_owner__ <> "nobody"`, -1)
	if err != nil || once.Load() != nil || !slices.Equal(names, []string{"orders"}) {
		t.Errorf("a filter beside a new table found %q, %v", names, err)
	}
}

func TestAProxyActsWithTheRightsOfTheListedUsersOnly(t *testing.T) {
	s, ctx := newSite(t, func(cfg *app.Config) {
		cfg.ProxyUsers = []string{"admin.groups=sales", "admin.hosts=127.0.0.0/8", "remote.users=*", "remote.hosts=192.0.2.1"}
	}), t.Context()
	s.bob.run("CREATE TABLE his (id int)")
	proxy := s.logIn("admin")
	s.ok(second(proxy.SetUgi(ctx, "alice", []string{"ops"})))
	s.ok(proxy.CreateTable(ctx, lifecycletest.NewTable("hers")))
	s.ownedBy("alice", "warehouse/hers")
	s.denied(proxy.DropTable(ctx, "default", "his", true), "alice may not")

	for login, asked := range map[string]string{"admin": "mallory", "remote": "bob", "mallory": "bob"} {
		other := s.logIn(login)
		_, _ = other.SetUgi(ctx, asked, nil) // refused, or for one who is no proxy ignored
		if err := other.DropTable(ctx, "default", "his", true); err == nil {
			t.Errorf("%s dropped the table as %s", login, asked)
		}
	}
}

func TestAuthorizationCanBeLeftToSomethingElse(t *testing.T) {
	s := newSite(t, func(cfg *app.Config) { cfg.Authorization = "none" })
	s.alice.run("CREATE TABLE t (id int); CREATE TABLE u (id int)")
	s.mallory.run("DROP TABLE t")
	s.ok(s.mallory.DropTable(t.Context(), "default", "u", true))
}
