package disk

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
)

// Walk follows links, but not back into one of the folders above.
func (s Store) Walk(_ context.Context, start storage.Location, visit func(storage.Entry) bool) error {
	info, err := os.Stat(start.String())
	if err != nil {
		return fault.Mark(storage.Cause(err), storage.ErrUnusable)
	}
	e := entryOf(start, info, nil)
	e.Real, e.Target = nameOrResolved(start, s.Resolve), nameOrResolved(start, s.ResolveOutput)
	if visit(e) && e.Kind == storage.Folder {
		walk(e, []fs.FileInfo{info}, visit)
	}
	return nil
}

// nameOrResolved falls back on the name of a location that cannot be resolved.
func nameOrResolved(l storage.Location, resolve func(storage.Location) (storage.Location, error)) string {
	if resolved, err := resolve(l); err == nil {
		return resolved.String()
	}
	return l.String()
}

// walk visits what a folder holds. above has that folder, and those that have led to it.
func walk(dir storage.Entry, above []fs.FileInfo, visit func(storage.Entry) bool) {
	children, err := os.ReadDir(dir.Location.String())
	if err != nil {
		dir.Err = err
		visit(dir)
	}
	const separator = string(filepath.Separator)
	prefix := strings.TrimSuffix(dir.Location.String(), separator) + separator
	for _, child := range children {
		l := locate(prefix + child.Name())
		info, err := os.Stat(l.String())
		e := entryOf(l, info, err)
		e.Beneath, e.Real = path.Join(dir.Beneath, child.Name()), path.Join(dir.Target, child.Name())
		e.Target, e.IsLinked = e.Real, dir.IsLinked
		if child.Type()&fs.ModeSymlink != 0 {
			e.Target, e.IsLinked = nameOrResolved(l, Store{}.ResolveOutput), true
		}
		if e.Kind == storage.Folder {
			e.IsInOutput = hasMark(l)
			if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(other, info) }) {
				e.Kind = storage.Special
			}
		}
		if visit(e) && e.Kind == storage.Folder {
			walk(e, append(above, info), visit)
		}
	}
}

func hasMark(dir storage.Location) bool {
	_, err := os.Stat(dir.String() + "/" + storage.MarkFile)
	return err == nil
}
