package intent

import (
	"context"
	"errors"
)

type rehearsalKey struct{}

// rehearsed ends a rehearsal. As an error, it rolls the claim back and makes every caller skip what would follow.
type rehearsed struct{ moves []Move }

func (*rehearsed) Error() string { return "the change was only rehearsed" }

// Rehearse runs a function that makes one change through Kind.Run, but stops once the change has been checked. It returns the
// moves that the change foresees, or why it would be refused, and changes nothing. A move to the trash has no destination.
func Rehearse(ctx context.Context, change func(context.Context) error) ([]Move, error) {
	err := change(context.WithValue(ctx, rehearsalKey{}, true))
	if r, ok := errors.AsType[*rehearsed](err); ok {
		return r.moves, nil
	}
	return nil, err
}

func rehearsing(ctx context.Context) bool { return ctx.Value(rehearsalKey{}) != nil }

func foreseen[C any](change *C) []Move {
	if c, ok := any(change).(interface{ Foreseen() []Move }); ok {
		return c.Foreseen()
	}
	return nil
}
