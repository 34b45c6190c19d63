package outdir

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/snakeq/snakeq/internal/storage"
)

// A place is where a file or a folder is: an absolute path with slashes, or a URL without credentials.
// Neither ends in a slash, so the top of a disk is empty.
type place string

// placeOf follows the links above a name, but not the last, so that a link is known by its own name.
func placeOf(name string) (place, error) {
	if storage.IsURL(name) {
		return place(strings.TrimSuffix(name, "/")), nil
	}
	above, last := filepath.Split(strings.TrimRight(filepath.ToSlash(name), "/"))
	if last == "" || last == "." || last == ".." {
		above, last = name, ""
	}
	resolved, err := storage.Resolve(cmp.Or(above, "."))
	return placeOnDisk(resolved, last), err
}

func placeOnDisk(parts ...string) place {
	return place(strings.TrimSuffix(filepath.ToSlash(filepath.Join(parts...)), "/"))
}

func (p place) isURL() bool { return storage.IsURL(string(p)) }

// isOnWeb is for a place whose paths have escapes.
func (p place) isOnWeb() bool { return strings.HasPrefix(string(p), "http") }

func (p place) onDisk() string { return filepath.FromSlash(string(p) + "/") }

// parent reports false for the top of a disk or of a server.
func (p place) parent() (place, bool) {
	i := strings.LastIndexByte(string(p), '/')
	if i < 0 || p.isURL() && !p[:i].isURL() {
		return p, false
	}
	return p[:i], true
}

// pathTo returns the path from a folder to a place in it, which is empty for the folder itself.
func (p place) pathTo(inner place) (path string, isInside bool) {
	path, isInside = strings.CutPrefix(string(inner)+"/", string(p)+"/")
	return strings.TrimSuffix(path, "/"), isInside && p.isURL() == inner.isURL()
}

// pathThroughLinks is pathTo for a folder that the place may know by another name.
func (p place) pathThroughLinks(inner place) (string, bool) {
	if path, isInside := p.pathTo(inner); isInside || p.isURL() || inner.isURL() {
		return path, isInside
	}
	folder, err := os.Stat(p.onDisk())
	for above, hasMore := inner, err == nil; hasMore; above, hasMore = above.parent() {
		if info, err := os.Stat(above.onDisk()); err == nil && os.SameFile(folder, info) {
			return above.pathTo(inner)
		}
	}
	return "", false
}

// commonFolder returns the deepest folder that holds, or is, each of some folders.
func commonFolder(folders []place) (place, error) {
	base := folders[0]
	for _, folder := range folders {
		for _, isInside := base.pathTo(folder); !isInside; _, isInside = base.pathTo(folder) {
			var hasParent bool
			if base, hasParent = base.parent(); !hasParent {
				return "", refusef("no folder holds both %s and %s, so their outputs have no names; give each its own output folder", folders[0], folder)
			}
		}
	}
	return base, nil
}

// storedBase returns a base as the mark of a folder has it.
func storedBase(base place, dir string) (string, error) {
	if base.isURL() {
		return string(base), nil
	}
	path, err := filepath.Rel(dir, base.onDisk())
	if err != nil { // it is on another drive, or the folder is in S3
		path = base.onDisk()
	}
	if !utf8.ValidString(path) {
		return "", refusef("the name of the folder %q is not in UTF-8", base)
	}
	return filepath.ToSlash(path), nil
}

func (m *mark) base(dir string) place {
	switch {
	case storage.IsURL(m.Base):
		return place(m.Base)
	case filepath.IsAbs(m.Base):
		return placeOnDisk(m.Base)
	}
	return placeOnDisk(dir, m.Base)
}
