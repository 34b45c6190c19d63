package ledger

import (
	"context"

	"github.com/snakeq/snakeq/internal/input"
)

// notesByKind lists those that are stored. A batch's record has a field "<kind>:<name>" for each file that its summary is to name.
func notesByKind(n *input.Notes) map[string]*input.Names {
	return map[string]*input.Names{"skipped": &n.Skipped, "numbers": &n.OtherNumbers, "commented": &n.Commented}
}

// Note keeps the first few names of each kind.
func (l *Ledger) Note(ctx context.Context, ref Ref, notes input.Notes) error {
	if notes == (input.Notes{}) {
		return nil
	}
	args := []any{len(notes.Skipped)}
	for kind, names := range notesByKind(&notes) {
		for _, name := range input.ListNames(*names) {
			args = append(args, kind, name)
		}
	}
	return l.do(ctx, noteScript, ref, args...)
}
