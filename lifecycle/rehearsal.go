package lifecycle

import "github.com/metastored/metastored/warehouse/intent"

// These say what each change would move once it has claimed, for intent.Rehearse and Steps.Foreseeable.

func (r *removal) Foreseen() []intent.Move         { return r.moves }
func (u *tableUndrop) Foreseen() []intent.Move     { return u.moves }
func (u *partitionUndrop) Foreseen() []intent.Move { return u.moves }
func (r *partitionRename) Foreseen() []intent.Move { return r.moves }

func (r *tableRename) Foreseen() []intent.Move {
	if r.MovedTo == "" {
		return nil
	}
	return []intent.Move{{From: r.old.Location(), To: r.MovedTo}}
}
