package ledger

import (
	"context"

	"github.com/snakeq/snakeq/grid/gridfile"
)

// notesByKind lists those that are stored. A batch's record has a field "<kind>:<name>" for each file that its summary is to name.
func notesByKind(n *gridfile.Notes) map[string]*gridfile.Names {
	return map[string]*gridfile.Names{"skipped": &n.Skipped, "numbers": &n.OtherNumbers, "commented": &n.Commented}
}

// Note keeps the first few names of each kind.
func (l *Ledger) Note(ctx context.Context, ref Ref, notes gridfile.Notes) error {
	if notes == (gridfile.Notes{}) {
		return nil
	}
	args := []any{len(notes.Skipped)}
	for kind, names := range notesByKind(&notes) {
		for _, name := range names.List() {
			args = append(args, kind, name)
		}
	}
	return l.do(ctx, noteScript, ref, args...)
}
