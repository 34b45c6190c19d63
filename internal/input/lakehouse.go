package input

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A lakehouse table is a folder with a log that says which of its files count. Its other files have
// been removed or replaced, so to read them all would give rows that the table does not have.

// tableOf returns the folder of the table whose log has this path in it, and the error for that table. That is nil for any other path.
func tableOf(name string) (dir string, _ error) {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		var kind string
		switch {
		case part == "_delta_log":
			kind = "a Delta"
		case part == ".hoodie":
			kind = "a Hudi"
		case part == "metadata" && i == len(parts)-2 && strings.HasSuffix(strings.TrimSuffix(parts[i+1], ".gz"), ".metadata.json"):
			kind = "an Iceberg"
		default:
			continue
		}
		err := fmt.Errorf("this is %s table, and only its log says which of its files count: export it as plain Parquet", kind)
		return path.Join(parts[:i]...), fault.Mark(err, errors.ErrUnsupported)
	}
	return "", nil
}

// noteTable notes the table that a path in a folder belongs to the log of, if any.
func (l *lister) noteTable(f *folder, p place) {
	if dir, err := tableOf(p.beneath); err != nil && !l.excludes(p) && !hidden(dir) {
		if f.tables == nil {
			f.tables = map[string]error{}
		}
		f.tables[dir] = err
	}
}

// refuseInTable reports whether a file lies in a table. The first that does gives the table its one record.
func (l *lister) refuseInTable(file *listed) bool {
	f := file.folder
	for dir := file.beneath; len(f.tables) > 0 && dir != ""; {
		dir, _ = path.Split(dir)
		dir = strings.TrimSuffix(dir, "/")
		if err, isTable := f.tables[dir]; isTable {
			source := f.name
			if dir != "" {
				source = strings.TrimSuffix(source, "/") + "/" + dir
			}
			if err != nil {
				l.add(Part{Source: source, Location: f.location.Join(cmp.Or(dir, ".")), Err: err})
			}
			f.tables[dir], f.hasFile = nil, true
			return true
		}
	}
	return false
}
