package intent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/metastored/metastored/internal/lease"
	"github.com/metastored/metastored/internal/pg"
	"github.com/metastored/metastored/warehouse"
)

// record is what an intent stores, so that any server can finish it.
type record struct {
	Change json.RawMessage `json:",omitempty"` // absent once the intent is being cancelled
	Moves  []Move
	// Transfers are the moves on an object store. Originals is all that an intent stores once it has committed.
	Transfers []warehouse.Transfer `json:",omitempty"`
	Originals *warehouse.Originals `json:",omitempty"`
}

// earlyRecord is a guess at an intent's moves that was committed along with its claims. If it proves right, it has saved a round
// trip and a commit. A wrong one names moves that never happen, so recovery can only cancel it.
type earlyRecord struct {
	moves  []Move
	stored []byte
	staged []string
}

// mostForeseen keeps the claiming transaction short, as does a filesystem that answers in microseconds.
const mostForeseen = 10

// foresee returns an empty guess if it can make none. What went wrong is then met again by plan.
func (k Kind[C]) foresee(ctx context.Context, id ID, change *C, steps Steps[C]) earlyRecord {
	moves := foreseen(change)
	isLocal := k.journal.files.OnLocalDisk
	isRemote := func(move Move) bool { return !isLocal(move.From) || move.To != "" && !isLocal(move.To) }
	if !steps.Foreseeable || len(moves) > mostForeseen || slices.ContainsFunc(moves, isRemote) {
		return earlyRecord{}
	}
	moves, err := k.complete(ctx, id, slices.Clone(moves), steps)
	if err != nil || len(moves) == 0 {
		return earlyRecord{}
	}
	if done, err := k.journal.happened(ctx, moves); err != nil || len(done) > 0 { // a destination is another name of its source
		return earlyRecord{}
	}
	stored, err := packRecord(record{Moves: moves}, change)
	if err != nil {
		return earlyRecord{}
	}
	return earlyRecord{moves: moves, stored: stored}
}

// complete gives moves their destinations and identities, and leaves out those that have no source.
func (k Kind[C]) complete(ctx context.Context, id ID, moves []Move, steps Steps[C]) ([]Move, error) {
	if steps.Aim != nil {
		if err := steps.Aim(ctx, id, moves); err != nil {
			return nil, err
		}
	}
	return k.journal.identify(ctx, moves)
}

// plan finds the moves of a change, and records them if there are any.
func (k Kind[C]) plan(ctx context.Context, id ID, owner lease.ID, early earlyRecord, change *C, steps Steps[C]) (moves []Move, r record, err error) {
	j := k.journal
	if moves, err = steps.Plan(ctx, id, change); err != nil {
		return nil, r, err
	}
	if moves, err = k.complete(ctx, id, moves, steps); err != nil || len(moves) == 0 {
		return nil, r, err
	}
	r.Moves, r.Transfers = j.split(id, moves)
	staged := early.staged
	if !slices.Equal(moves, early.moves) {
		stored, err := packRecord(r, change)
		if err == nil {
			err = j.db.QueryRow(ctx, recordSQL, id, owner, stored).Scan(&staged)
		}
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, r, lease.ErrLapsed
		} else if err != nil {
			return nil, r, err
		}
	}
	return moves, r, j.followStages(ctx, staged, r.Moves)
}

// packRecord leaves out a change that has transfers, as recovery always undoes those.
func packRecord[C any](r record, change *C) (_ []byte, err error) {
	if r.Transfers == nil {
		if r.Change, err = json.Marshal(change); err != nil {
			return nil, err
		}
	}
	return pg.PackJSON(r)
}
