package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/snakeq/snakeq/internal/storage"
)

// Locate takes any name.
func (Store) Locate(name string) (storage.Location, error) { return locate(name), nil }

func locate(name string) storage.Location {
	topLength := 0
	if filepath.IsAbs(name) {
		topLength = min(len(filepath.VolumeName(name))+1, len(name))
	}
	return storage.Location{Store: Store{}, Top: name[:topLength], Path: name[topLength:]}
}

// Resolve needs only the folder above the location to exist.
func (s Store) Resolve(l storage.Location) (storage.Location, error) {
	above, last := split(l)
	if last == "" || last == "." || last == ".." {
		return s.ResolveOutput(l)
	}
	resolved, err := s.ResolveOutput(above)
	return resolved.Join(last), err
}

// split takes the last part off a name.
func split(l storage.Location) (above storage.Location, last string) {
	dir, last := filepath.Split(strings.TrimRight(filepath.ToSlash(l.String()), "/"))
	return locate(cmp.Or(dir, ".")), last
}

// ResolveOutput follows links as far as the name exists.
func (s Store) ResolveOutput(l storage.Location) (storage.Location, error) {
	resolved, err := followLinks(l)
	above, last := split(l)
	if !errors.Is(err, fs.ErrNotExist) || last == "" || last == "." {
		return resolved, storage.Cause(err)
	}
	resolved, err = s.ResolveOutput(above)
	return resolved.Join(last), err
}

// followLinks returns the absolute name, with slashes, of something that exists.
func followLinks(l storage.Location) (storage.Location, error) {
	// Links come first, since making a path absolute would drop a ".." that follows one.
	resolved, err := filepath.EvalSymlinks(l.String())
	if err != nil || filepath.IsAbs(resolved) {
		return locate(filepath.ToSlash(resolved)), err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return locate(here).Join(resolved), err
}

// Join gives the shortest spelling.
func (Store) Join(folder storage.Location, path string) storage.Location {
	return locate(filepath.ToSlash(filepath.Join(folder.String(), path)))
}

// Beside spells the folder as the file does, since rows show the result.
func (Store) Beside(file storage.Location, path string) (storage.Location, bool) {
	if filepath.IsAbs(path) {
		return locate(path), true
	}
	dir, _ := filepath.Split(file.String())
	return locate(dir + filepath.FromSlash(strings.TrimPrefix(path, "./"))), true
}

// PathTo also finds a folder that the inner location knows by another name.
func (Store) PathTo(folder, inner storage.Location) (string, bool) {
	if path, isInside := folder.TextTo(inner); isInside {
		return path, true
	}
	wanted, err := os.Stat(folder.String())
	if err != nil {
		return "", false
	}
	for above, hasMore := inner, true; hasMore; above, hasMore = above.Parent() {
		if info, err := os.Stat(above.String()); err == nil && os.SameFile(wanted, info) {
			return above.TextTo(inner)
		}
	}
	return "", false
}
