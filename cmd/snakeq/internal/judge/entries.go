package judge

import (
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
)

// ClaimFields names the fields of a record that make its claim, for gridfile.Options.KeepFields.
const ClaimFields = "moves,path"

// An entry is one record or line of a file of answers.
type entry struct {
	Claim
	place    string // such as "line 3"
	id       string
	isRecord bool
}

// readEntries passes each to out until that returns false. An error means that the rest of the file is given up.
func readEntries(file io.Reader, out func(entry) bool) error {
	return gridfile.ReadItems(file, "id,"+ClaimFields, func(item gridfile.Item) bool { return out(entryOf(item)) })
}

func entryOf(item gridfile.Item) entry {
	e := entry{place: item.Place, isRecord: item.IsRecord}
	if i := slices.IndexFunc(item.Fields, func(f field.Field) bool { return isNamed(&f, "id") }); i >= 0 {
		e.id = string(field.Unquote(item.Fields[i].JSON))
	}
	switch {
	case item.Err != nil:
		e.Claim = unreadable("%v", item.Err)
	case !item.IsRecord:
		e.Claim = claimOfLine(item.Text)
	case slices.ContainsFunc(item.Fields, func(f field.Field) bool { return !isNamed(&f, "id") }):
		e.Claim = ClaimOf(item.Fields)
	default:
		e.Fault = "the record of " + item.Place + " has neither moves nor path"
	}
	return e
}
