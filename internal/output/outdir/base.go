package outdir

import (
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/snakeq/snakeq/internal/storage"
)

// The base of an output folder is the folder whose names it mirrors.

// commonFolder returns the deepest folder that holds, or is, each of some resolved folders.
func commonFolder(folders []storage.Location) (storage.Location, error) {
	base := folders[0]
	for _, folder := range folders {
		for !holdsByName(base, folder) {
			var hasParent bool
			if base, hasParent = base.Parent(); !hasParent {
				return base, refusef("no folder holds both %s and %s, so their outputs have no names; give each its own output folder",
					folders[0], folder)
			}
		}
	}
	return base, nil
}

func holdsByName(folder, inner storage.Location) bool {
	_, isInside := folder.TextTo(inner)
	return isInside
}

// storedBase returns a base as the mark of a folder stores it. That is its path from the folder
// where there is one, so that both can be moved together.
func storedBase(base, dir storage.Location) (string, error) {
	name := base.String()
	if path, err := filepath.Rel(dir.String(), name); err == nil && filepath.IsAbs(name) {
		name = filepath.ToSlash(path)
	}
	if !utf8.ValidString(name) {
		return "", refusef("the name of the folder %q is not in UTF-8", base)
	}
	return name, nil
}

// baseOf undoes storedBase.
func (j *Job) baseOf(m *mark) (storage.Location, error) {
	base, err := j.stores.Locate(m.Base)
	switch {
	case err != nil:
		return base, refusef("the mark of %s has the base %q: %w", j.request.Dir, m.Base, err)
	case base.Top == "":
		return j.dir.Join(m.Base), nil
	}
	base.Path = strings.TrimSuffix(base.Path, "/")
	return base, nil
}
