// Package intent changes files and metadata together, though the two cannot commit together: claim, record the moves, rename,
// commit.
//   - While an intent is pending, whoever would touch the names or directories it claims waits, outside any transaction.
//   - No file moves before its move is durably recorded, with the file's identity.
//   - Recovery never starts a move, as an engine may since have put new files at that path. It commits if every move happened,
//     and otherwise moves back and cancels.
//   - An object store has no rename, and transfer.go says what stands in for one.
//   - New files are written in a stage, which holds no claim. What is not published from it is removed, also after a crash.
//   - A server whose lease has lapsed starts no filesystem call, and cannot commit.
package intent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"go.uber.org/zap"

	"github.com/metastored/metastored/internal/lease"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/warehouse"
)

// ID names an intent. It is random, so it also makes unique file names.
type ID int64

func (id ID) String() string { return fmt.Sprintf("%016x", int64(id)) }

// Journal runs and recovers intents.
type Journal struct {
	db    *pg.DB
	files *warehouse.Warehouse
	lease *lease.Keeper
	log   *zap.Logger

	replays map[string]func(context.Context, *pg.Tx, record) error
	running sync.Map // ID to a channel that is closed when this server lets go of the intent
}

// New returns a journal. Register every kind of change before the first Recover.
func New(db *pg.DB, files *warehouse.Warehouse, keeper *lease.Keeper, log *zap.Logger) *Journal {
	return &Journal{db: db, files: files, lease: keeper, log: log, replays: map[string]func(context.Context, *pg.Tx, record) error{}}
}

// Kind is a kind of change, described by a C that survives JSON.
type Kind[C any] struct {
	journal *Journal
	name    string
	commit  func(context.Context, *pg.Tx, *C, []Move) error
	overlap bool
}

// Overlapping is for a kind whose commit locks only what it has claimed, and resolves no path. Its statements then run while the
// files move, and only the COMMIT comes after.
func (k Kind[C]) Overlapping() Kind[C] {
	k.overlap = true
	return k
}

// Register names a kind of change. commit changes the metadata once the files have moved, perhaps on another server, so it
// may rely on its arguments alone. It is given the moves whose source existed. If it fails, the files move back.
func Register[C any](j *Journal, name string, commit func(ctx context.Context, tx *pg.Tx, change *C, moved []Move) error) Kind[C] {
	j.replays[name] = func(ctx context.Context, tx *pg.Tx, r record) error {
		change := new(C)
		if err := json.Unmarshal(r.Change, change); err != nil {
			return err
		}
		return commit(ctx, tx, change, r.Moves)
	}
	return Kind[C]{journal: j, name: name, commit: commit}
}

// Steps are the parts of one change that come before its commit.
type Steps[C any] struct {
	// Claim checks the change and holds what it will touch. It may run more than once. If it holds nothing, no file is to
	// move, and the change commits in the same transaction.
	Claim func(*pg.Tx, *Hold) (*C, error)
	// Plan may look at files. It returns the moves; one whose source is missing is left out.
	Plan func(context.Context, ID, *C) ([]Move, error)
	// Aim, if set, gives moves their destinations. It may run more than once, and before the claims are held.
	Aim func(context.Context, ID, []Move) error
	// Foreseeable says that Plan mostly returns what the change's method Foreseen does, and then leaves the change as it is.
	Foreseeable bool
	// Owner is given the parent directories that the moves need.
	Owner string
}

// A claim with no record need not wait for the disk: it is flushed with the record, before which nothing moves.
const (
	stagedSQL = `ARRAY(SELECT location FROM stages WHERE id >= 0)`
	openSQL   = `WITH claimed AS (INSERT INTO claims (key, intent_id) SELECT unnest($4::text[]), $1)
		INSERT INTO intents (id, owner, kind, record) VALUES ($1, $2, $3, $5)
		RETURNING ` + stagedSQL + `, CASE WHEN record IS NULL THEN set_config('synchronous_commit', 'off', true) END`
	recordSQL = `UPDATE intents SET record = $3 WHERE id = $1 AND owner = $2 RETURNING ` + stagedSQL
)

// Run makes one change, whole or not at all.
func (k Kind[C]) Run(ctx context.Context, steps Steps[C]) (change *C, err error) {
	j, id, owner := k.journal, ID(rand.Int64()), k.journal.lease.ID()
	letGo, _ := j.adopt(id)
	defer letGo()

	var hold *Hold
	err = j.InTx(ctx, func(tx *pg.Tx) (err error) {
		hold = &Hold{tx: tx}
		if change, err = steps.Claim(tx, hold); err != nil {
			return err
		} else if len(hold.keys) > 0 && !rehearsing(ctx) {
			hold.early = k.foresee(ctx, id, change, steps)
			tx.QueueRow([]any{&hold.early.staged, nil}, openSQL, id, owner, k.name, hold.keys, hold.early.stored)
			return nil
		}
		if err := hold.checkNow(ctx); err != nil {
			return err
		} else if rehearsing(ctx) {
			return &rehearsed{foreseen(change)}
		}
		return k.commit(ctx, tx, change, nil)
	})
	if err != nil || len(hold.keys) == 0 {
		return change, err
	}

	// A caller that leaves must not strand a change half made.
	guarded, cancel := j.lease.Guard(context.WithoutCancel(ctx), owner)
	defer cancel()
	change, err = k.finish(guarded, id, owner, hold, change, steps)
	return change, lease.Explain(guarded, err)
}

// finish moves the files of a change whose claims are held, and commits it.
func (k Kind[C]) finish(ctx context.Context, id ID, owner lease.ID, hold *Hold, change *C, steps Steps[C]) (_ *C, err error) {
	j := k.journal
	var moves []Move
	var r record
	if err = hold.check(ctx, j.db); err == nil {
		moves, r, err = k.plan(ctx, id, owner, hold.early, change, steps)
	}
	perform := func() error { return j.perform(ctx, r.Moves, steps.Owner) }
	var moving *pg.Job
	var originals *warehouse.Originals
	switch {
	case err != nil:
	case k.overlap && r.Transfers == nil && len(moves) > 0:
		moving = j.db.Beside(perform)
	default:
		if err = perform(); err == nil {
			originals, err = j.copy(ctx, r.Transfers)
		}
	}
	if err != nil {
		j.abandon(ctx, id, owner)
		return nil, err
	}
	commit := func(tx *pg.Tx) error {
		if err := k.commit(ctx, tx, change, moves); err != nil || moving == nil {
			return err
		}
		return tx.Await(ctx, moving)
	}
	err = j.close(ctx, id, owner, reopening(id, owner, hold.keys, originals, commit))
	if err == nil {
		return change, j.deleteOriginals(ctx, id, owner, originals)
	} else if moving != nil {
		err = cmp.Or(moving.Wait(), err)
	}
	// Only a recorded intent is durable, so only its absence proves a commit.
	if closed := j.abandon(ctx, id, owner); !closed || len(moves) == 0 {
		return nil, err
	} else if originals == nil {
		return change, nil
	}
	// Nothing is deleted but on the database's word.
	if err := j.settle(ctx, id, owner); !errors.Is(err, errNotPending) {
		return change, err
	}
	return change, nil
}

const closeSQL = `WITH released AS (DELETE FROM claims WHERE intent_id = $1),
	closed AS (DELETE FROM intents WHERE id = $1 AND owner = $2 RETURNING id)
	SELECT require(EXISTS (SELECT FROM closed))`

// close ends an intent, along with whatever commit changes.
func (j *Journal) close(ctx context.Context, id ID, owner lease.ID, commit func(*pg.Tx) error) error {
	return j.db.InTx(ctx, func(tx *pg.Tx) error {
		tx.Require(lease.ErrLapsed, closeSQL, id, owner)
		err := commit(tx)
		tx.Queue(`SELECT nextval('intents_ended')`) // last, as it takes effect at once, and the files may have been moving until now
		return err
	})
}

// abandon undoes an intent after a failure, or leaves that to recovery. It reports whether the intent had already been closed
// by its owner, as when only the reply to a commit was lost.
func (j *Journal) abandon(ctx context.Context, id ID, owner lease.ID) (closed bool) {
	pending, err := j.take(ctx, id, owner)
	if errors.Is(err, errNotPending) {
		return j.db.QueryRow(ctx, `SELECT server_alive($1)`, owner).Scan(&closed) == nil && closed
	} else if err == nil && pending.record.Originals != nil {
		return true
	} else if err == nil {
		err = j.cancel(ctx, pending)
	}
	if err != nil {
		j.log.Warn("a failed change is left to recovery", zap.Stringer("intent", id), zap.Error(err))
	}
	return false
}

// adopt marks an intent as being worked on by this process, unless it already is.
func (j *Journal) adopt(id ID) (letGo func(), ok bool) {
	done := make(chan struct{})
	if _, taken := j.running.LoadOrStore(id, done); taken {
		return nil, false
	}
	return func() {
		j.running.Delete(id)
		close(done)
	}, true
}
