package trash

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/metastored/metastored/warehouse"
	"github.com/metastored/metastored/warehouse/intent"
)

const (
	// HDFS limits the entries of a directory, and some local filesystems search them one by one, so the trash is spread over folders.
	folders        = 256
	movesPerFolder = 100
	fewMoves       = 10

	ownPrefix    = ".metastored-"
	besidePrefix = ownPrefix + "purge-"
)

// Aim sets each move's destination to a new name in the trash of its filesystem. One that deletes gets none.
func Aim(ctx context.Context, finder *warehouse.TrashFinder, id intent.ID, moves []intent.Move) error {
	sources := make([]string, 0, len(moves))
	for _, move := range moves {
		if !move.Delete {
			sources = append(sources, move.From)
		}
	}
	dirs, err := finder.DirEach(ctx, sources)
	if err != nil {
		return intent.MoveFailed(err)
	}
	first := firstFolder(id, len(moves))
	var prefix string
	for i := range moves {
		if i%movesPerFolder == 0 {
			prefix = fmt.Sprintf("/%02x/%v-", (first+int64(i/movesPerFolder))%folders, id)
		}
		if !moves[i].Delete {
			moves[i].To, dirs = dirs[0]+prefix+strconv.Itoa(i), dirs[1:]
		}
	}
	return nil
}

// firstFolder lets the small drops of one minute share a folder, as making it would cost them as much as their moves. Large ones
// would fill it, so they start anywhere.
func firstFolder(id intent.ID, moves int) int64 {
	if moves <= fewMoves {
		return time.Now().Unix() / 60
	}
	return int64(id) % folders
}

// AimBeside sets each move's destination to a new hidden name in the same directory. That works where the trash is out of reach,
// for files that are about to be purged.
func AimBeside(id intent.ID, moves []intent.Move) {
	for i := range moves {
		if !moves[i].Delete {
			moves[i].To = warehouse.Join(warehouse.Parent(moves[i].From), fmt.Sprintf("%s%v-%d", besidePrefix, id, i))
		}
	}
}

// IsTrash reports whether a directory entry is the trash, or a file set aside for the purge.
func IsTrash(name string) bool { return strings.HasPrefix(name, ownPrefix) }
