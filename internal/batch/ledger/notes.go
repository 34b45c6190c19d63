package ledger

import (
	"context"
	"strconv"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/input"
)

// notesBySort lists those that are stored. A batch's record has a field "<sort>:<name>" for each file that its summary is to name.
func notesBySort(n *input.Notes) map[string]*input.Names {
	return map[string]*input.Names{"skipped": &n.Skipped, "numbers": &n.OtherNumbers, "commented": &n.Commented}
}

// Note keeps the first few names of each sort.
func (l *Ledger) Note(ctx context.Context, ref Ref, notes input.Notes) error {
	if notes == (input.Notes{}) {
		return nil
	}
	args, count := redisconn.Args{"most": len(notes.Skipped)}, 0
	for sort, names := range notesBySort(&notes) {
		for _, name := range input.ListNames(*names) {
			count++
			args["note"+strconv.Itoa(count)] = sort + ":" + name
		}
	}
	return l.do(ctx, noteScript, ref, args)
}
