package ledger

import (
	"context"

	"github.com/snakeq/snakeq/grid/gridfile"
)

// A batch's record has a field "<kind>:<name>" for each file that its summary is to name.
const skippedNote, colouredNote = "skipped", "coloured"

// Note keeps the first few names of each kind.
func (l *Ledger) Note(ctx context.Context, ref Ref, notes gridfile.Notes) error {
	if notes == (gridfile.Notes{}) {
		return nil
	}
	args := []any{len(notes.Skipped)}
	for kind, names := range map[string]gridfile.Names{skippedNote: notes.Skipped, colouredNote: notes.Coloured} {
		for _, name := range names.List() {
			args = append(args, kind, name)
		}
	}
	return l.do(ctx, noteScript, ref, args...)
}
