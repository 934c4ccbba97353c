package intent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/metastored/metastored/internal/pg"
)

const (
	// A statement after that of the locks, and so one that sees what the last holders of the locks committed.
	unclaimedSQL = `SELECT yield_to(intent_id) FROM (SELECT unnest($1::text[]) AS first, unnest($2::text[]) AS beyond) keys,
		LATERAL (SELECT intent_id FROM claims WHERE key >= first AND key < beyond LIMIT 1) claim`
	writableSQL = unclaimedSQL + ` UNION ALL SELECT refuse_write(r) FROM read_only r WHERE key = ANY($1)`

	// EndedSQL is a number that changes whenever an intent ends.
	EndedSQL = `(SELECT last_value FROM intents_ended)`

	claimedCode = "MS001"
	maxWait     = 5 * time.Minute
	maxPause    = 100 * time.Millisecond
)

// gate keeps those who start to use a directory apart from those who are about to move one. It is taken last and held briefly.
var gate = []string{"directories"}

// Lock locks names until tx ends. A name is a path that ends in a slash, and an exclusive lock also waits for the claims
// beneath it. It fails in a read-only database. Run the transaction with Journal.InTx.
func Lock(tx *pg.Tx, shared, exclusive []string) {
	exclusive = slices.Sorted(slices.Values(exclusive))
	lock(tx, shared, exclusive)
	requireUnclaimed(tx, writableSQL, shared, exclusive)
}

// lock takes the locks in their order. There are never more than a few.
func lock(tx *pg.Tx, shared, exclusive []string) {
	var calls []string
	var names []any
	for i, name := range slices.Concat(shared, exclusive) {
		function := "pg_advisory_xact_lock"
		if i < len(shared) {
			function += "_shared"
		}
		calls, names = append(calls, function+"(hashtextextended($"+strconv.Itoa(i+1)+", 0))"), append(names, name)
	}
	tx.Queue("SELECT "+strings.Join(calls, ", "), names...)
}

// requireUnclaimed fails tx if an intent claims one of the exact keys, or anything in one of the subtrees.
func requireUnclaimed(tx *pg.Tx, sql string, exact, subtrees []string) {
	beyond := make([]string, 0, len(exact)+len(subtrees))
	for _, key := range exact {
		beyond = append(beyond, key+"\x01")
	}
	tx.Queue(sql, slices.Concat(exact, subtrees), append(beyond, SubtreeEnds(subtrees)...))
}

// SubtreeEnds returns, for each key, the first text after all that start with it.
func SubtreeEnds(keys []string) []string {
	ends := make([]string, len(keys))
	for i, key := range keys {
		ends[i] = key[:len(key)-1] + "0"
	}
	return ends
}

// Use makes tx wait if one of these directories is being moved. Call it after storing the fact that they are used. A key is
// a location's key and a slash.
func Use(tx *pg.Tx, keys ...string) {
	if len(keys) > 0 {
		lock(tx, gate, nil)
		requireUnclaimed(tx, unclaimedSQL, Enclosing(keys), nil)
	}
}

// Enclosing returns the keys and all those above them, each once.
func Enclosing(keys []string) []string {
	var all []string
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		for ; key != "" && !seen[key]; key = Above(key) {
			seen[key] = true
			all = append(all, key)
		}
	}
	return all
}

// Above returns the key of the parent directory, or "" if there is none.
func Above(key string) string {
	return key[:strings.LastIndexByte(key[:len(key)-1], '/')+1]
}

// Hold gathers the claims of an intent.
type Hold struct {
	tx     *pg.Tx
	keys   []string
	checks []func(context.Context, pg.Querier) error
	early  earlyRecord
}

// Names claims names that the transaction has locked exclusively.
func (h *Hold) Names(names ...string) { h.keys = append(h.keys, names...) }

// Directories claims the keys of directories, with all that is beneath them. What the transaction reads next about their users
// stays true until the intent ends. Call it at most once.
func (h *Hold) Directories(keys ...string) {
	lock(h.tx, nil, gate)
	requireUnclaimed(h.tx, unclaimedSQL, Enclosing(keys), keys)
	h.Names(keys...)
}

// Then runs check once the claims are held, before the change is planned. What it needs can so be read along with the commit of
// the claims. An error cancels the change.
func (h *Hold) Then(check func(context.Context, pg.Querier) error) {
	h.checks = append(h.checks, check)
}

func (h *Hold) check(ctx context.Context, q pg.Querier) error {
	for _, check := range h.checks {
		if err := check(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

// checkNow is for a transaction that will commit no claim.
func (h *Hold) checkNow(ctx context.Context) error {
	if len(h.checks) == 0 {
		return nil
	} else if err := h.tx.Flush(ctx); err != nil {
		return err
	}
	return h.check(ctx, h.tx)
}

// InTx is pg.DB.InTx for work that calls Lock or Use. If work runs into a claim, it runs again once that intent has ended.
func (j *Journal) InTx(ctx context.Context, work func(*pg.Tx) error) error {
	for {
		err := j.db.InTx(ctx, work)
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || failure.Code != claimedCode {
			return RefusedIfReadOnly(err)
		}
		holder, err := strconv.ParseInt(failure.Detail, 10, 64)
		if err != nil {
			return failure
		}
		if err := j.Await(ctx, ID(holder)); err != nil {
			return err
		}
	}
}

// Await returns once an intent has ended.
func (j *Journal) Await(ctx context.Context, id ID) error {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait,
		fmt.Errorf("another change has been moving these files for %v (intent %v); is the filesystem up?", maxWait, id))
	defer cancel()
	if done, local := j.running.Load(id); local {
		select {
		case <-done.(chan struct{}):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if pending, err := AnyPending(ctx, j.db, id); err != nil || !pending {
			return err
		}
	}
}

// AnyPending reports whether one of these intents has not ended.
func AnyPending(ctx context.Context, q pg.Querier, ids ...ID) (pending bool, err error) {
	err = q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM intents WHERE id = ANY($1))`, ids).Scan(&pending)
	return pending, err
}
