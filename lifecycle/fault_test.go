package lifecycle_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/metastored/metastored/internal/fault"
	. "github.com/metastored/metastored/lifecycle/lifecycletest"
	"github.com/metastored/metastored/metastore"
	"github.com/metastored/metastored/partitions"
	"github.com/metastored/metastored/thrift/hms"
	"github.com/metastored/metastored/warehouse/faultfs"
)

// state describes one database: each table, partition and file, with the database's own name left out.
func state(f *Fixture, database string) string {
	f.Helper()
	tables, err := metastore.TablesOf(f.Context(), f.Store.DB, Name(database+".").DatabaseName)
	f.Must(err)
	var lines []string
	for _, table := range tables {
		lines = append(append(lines, table.TableName), paths(f, database+"."+table.TableName)...)
	}
	return strings.ReplaceAll(strings.Join(append(lines, f.FilesUnder(database+".db")...), "\n"), database+".db/", "")
}

func arrange(f *Fixture, database string) {
	f.CreateDatabase(database)
	for _, table := range []string{"t", "u", "gone"} {
		f.Create(NewTable(database+"."+table, "d", "h"))
	}
	for _, h := range []string{"1", "2", "3"} {
		f.Add(database+".t", "", "1", h)
		f.Write(database + ".db/t/d=1/h=" + h + "/rows")
	}
	f.Write(database + ".db/gone/rows")
	f.Must(dropPartitions(f, database+".t", "d=1/h=3"))
	f.Must(f.Changes.DropTable(f.Context(), Name(database+".gone"), withData))
}

var changes = map[string]func(f *Fixture, db string) error{
	"drop table": func(f *Fixture, db string) error { return f.Changes.DropTable(f.Context(), Name(db+".t"), withData) },
	"drop database": func(f *Fixture, db string) error {
		return f.Changes.DropDatabase(f.Context(), Name(db+".").DatabaseName, true, withData)
	},
	"drop partitions":   func(f *Fixture, db string) error { return dropPartitions(f, db+".t", "d=1/h=1", "d=1/h=2") },
	"undrop table":      func(f *Fixture, db string) error { return undropTable(f, db+".gone", db+".back") },
	"undrop partitions": func(f *Fixture, db string) error { return undropPartitions(f, db+".t", "d=1/h=3") },
	"rename table": func(f *Fixture, db string) error {
		return f.Changes.RenameTable(f.Context(), Name(db+".t"), Name(db+".v"))
	},
	"truncate": func(f *Fixture, db string) error {
		return truncate(f, db+".t", partitions.All())
	},
	"rename partition": func(f *Fixture, db string) error {
		next := f.Partitions(db + ".t")[0]
		next.Values = []string{"9", "9"}
		return f.Changes.RenamePartition(f.Context(), Name(db+".t"), []string{"1", "1"}, next)
	},
	"exchange": func(f *Fixture, db string) error {
		_, err := f.Changes.ExchangePartitions(f.Context(), map[string]string{"d": "1"}, Name(db+".t"), Name(db+".u"))
		return err
	},
}

// Each mishap strikes at every filesystem call of every change in turn.
func TestAChangeIsWholeOrAbsentWhateverFails(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			survivor := New(t)
			arrange(survivor, "model")
			before := state(survivor, "model")
			survivor.Must(change(survivor, "model"))
			after, run := state(survivor, "model"), 0
			for mishap, strike := range Mishaps {
				for n, fired := 0, true; fired; n++ {
					run++
					db, victim := fmt.Sprint("db", run), survivor.Replica()
					arrange(survivor, db)
					strike(victim, n)
					err := change(victim, db)
					fired = victim.Faults.Heal()
					victim.Lease.Close()
					survivor.Must(survivor.Store.Journal.Recover(t.Context()))
					got := state(survivor, db)
					if got != after && (err == nil || got != before) || err != nil && !fired || errors.Is(err, fault.NotFound) {
						t.Fatalf("%s at call %d: error %v, and left\n%s\n\nbefore:\n%s\n\nafter:\n%s", mishap, n, err, got, before, after)
					}
				}
			}
			if pending, err := survivor.Store.Journal.Pending(t.Context()); err != nil || len(pending) > 0 {
				t.Fatalf("intents are left: %v, %v", pending, err)
			}
		})
	}
}

// The moves of a small drop are first recorded on the guess that nobody else uses their directories.
func TestADropNeverTakesAnotherTablesFilesWhateverFails(t *testing.T) {
	t.Parallel()
	survivor, run := New(t), 0
	for _, count := range []int{1, 2, 11} {
		for n, fired := 0, true; fired; n++ {
			run++
			db, victim := fmt.Sprint("db", run), survivor.Replica()
			survivor.CreateDatabase(db)
			survivor.Create(NewTable(db+".t", "k"))
			var names []string
			for k := range count {
				names = append(names, fmt.Sprint("k=", k))
				survivor.Add(db+".t", "", fmt.Sprint(k))
				survivor.Write(db + ".db/t/" + names[k] + "/rows")
			}
			shared := names[count-1]
			survivor.Create(tableAt(survivor, db+".other", db+".db/t/"+shared))
			before := state(survivor, db)
			Mishaps["death"](victim, n)
			err := dropPartitions(victim, db+".t", names...)
			fired = victim.Faults.Heal()
			victim.Lease.Close()
			survivor.Must(survivor.Store.Journal.Recover(t.Context()))
			if got := state(survivor, db); got != "other\nt\nt/"+shared+"/rows" && (err == nil || got != before) {
				t.Fatalf("%d partitions, death at call %d: error %v, and left\n%s", count, n, err, got)
			}
		}
	}
}

// pauseAt holds the first call of op until resume is called, and lets it have the given effect.
func pauseAt(f *Fixture, op string, effect faultfs.Effect) (reached <-chan struct{}, resume func()) {
	arrived, resumed := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	f.Faults.Set(func(_ int, call faultfs.Call) faultfs.Effect {
		if call.Op != op {
			return faultfs.Pass
		}
		arrive()
		<-resumed
		return effect
	})
	return arrived, func() { close(resumed) }
}

func TestRecoveryKeepsWhatAnEngineHasSinceWritten(t *testing.T) {
	f := New(t)
	f.Create(NewTable("t", "k"))
	f.Add("t", "", "1")
	f.Write("t/k=1/old")
	victim := f.Replica()
	reached, resume := pauseAt(victim, "SyncDir", faultfs.Fail)
	failed := make(chan error)
	go func() { failed <- dropPartitions(victim, "t", "k=1") }()
	<-reached
	f.Write("t/k=1/new")
	resume()
	if err := <-failed; err == nil {
		t.Fatal("the drop succeeded")
	}
	f.Must(f.Store.Journal.Recover(t.Context()))
	f.HasFiles("t/k=1/new", "t/k=1/old")
}

func TestUsingADirectoryWaitsForItsDrop(t *testing.T) {
	f := New(t)
	f.Create(NewTable("t"))
	f.Create(NewTable("other", "k"))
	f.Write("t/inner/a")
	dropper := f.Replica()
	reached, resume := pauseAt(dropper, "Rename", faultfs.Pass)
	dropped, added := make(chan error), make(chan error)
	go func() { dropped <- dropper.Changes.DropTable(t.Context(), Name("t"), withData) }()
	<-reached
	go func() {
		_, err := f.Store.AddPartitions(t.Context(), metastore.Addition{Table: Name("other"), InheritStorage: true,
			Partitions: []*hms.Partition{{Values: []string{"1"}, Sd: &hms.StorageDescriptor{Location: new(f.At("t/inner"))}}}})
		added <- err
	}()
	select {
	case err := <-added:
		t.Fatalf("a partition was put in a directory on its way to the trash: %v", err)
	case <-time.After(100 * time.Millisecond):
	}
	resume()
	f.Must(errors.Join(<-dropped, <-added))
	if !f.Exists("t/inner") {
		t.Fatal("the new partition has no directory")
	}
}

func TestAddAndDropRaceOnTwoServers(t *testing.T) {
	f := New(t)
	f.Create(NewTable("t", "d", "h"))
	var racers sync.WaitGroup
	for _, server := range []*Fixture{f, f.Replica(), f.Replica()} {
		racers.Go(func() {
			for range 30 {
				_, err := server.Store.AddPartitions(t.Context(), metastore.Addition{
					Table: Name("t"), InheritStorage: true, Partitions: []*hms.Partition{{Values: []string{"1", "1"}}},
				})
				if err != nil && !errors.Is(err, fault.AlreadyExists) {
					t.Error(err)
				}
				found, err := server.Store.Partitions(t.Context(), Name("t"), partitions.ByNames("d=1/h=1"))
				if err != nil || len(found) == 1 && (len(found[0].Sd.Cols) != 1 || found[0].Sd.GetLocation() != f.At("t/d=1/h=1")) {
					t.Errorf("read %v, %v", found, err)
				}
				if err := dropPartitions(server, "t", "d=1/h=1"); err != nil && !errors.Is(err, fault.NotFound) {
					t.Error(err)
				}
			}
		})
	}
	racers.Wait()
	hasPaths(f, "t")
}
