// Package source opens the files of a dataset for reading by ranges, and tells
// whether they are still the files that a batch began with.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Root is the folder that a shared batch's paths are relative to. Each process has its own.
type Root struct {
	dir string // absolute, and without links
}

// NewRoot checks that dir is a folder.
func NewRoot(dir string) (*Root, error) {
	resolved, err := resolve(dir)
	if err != nil {
		return nil, fmt.Errorf("the data root is no folder: %w", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the data root %s is no folder", dir)
	}
	return &Root{resolved}, nil
}

func resolve(name string) (string, error) {
	// Links come first, since making a path absolute would drop a ".." that follows one.
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	here, err = filepath.EvalSymlinks(here)
	return filepath.Join(here, resolved), err
}

// Dir returns the root's folder.
func (r *Root) Dir() string { return r.dir }

// Relative returns the path under the root that a file's name leads to, through any links.
func (r *Root) Relative(name string) (string, error) {
	resolved, err := resolve(name)
	if err != nil {
		return "", err
	}
	path, err := filepath.Rel(r.dir, resolved)
	if err == nil && filepath.IsLocal(path) {
		return filepath.ToSlash(path), nil
	}
	how := "lies"
	if plain, _ := filepath.Abs(name); plain != resolved {
		how = "leads through a link to " + resolved + ","
	}
	return "", fmt.Errorf("%s %s outside the data root %s: choose a higher one", name, how, r.dir)
}

// Open opens a regular file under the root, and nothing outside it, whatever the path and its links say.
func (r *Root) Open(path string) (*File, error) {
	// The folder is opened anew, since a mount may have replaced it.
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := open(filepath.FromSlash(path), root.Stat, root.Open)
	var ofPath *fs.PathError
	if !errors.As(err, &ofPath) {
		return file, err
	}
	// os does not export this error.
	if ofPath.Err.Error() == "path escapes from parent" {
		return nil, fmt.Errorf("it is, or leads through, an absolute link or a place outside the data root %s: choose a higher one", r.dir)
	}
	return nil, fmt.Errorf("%w, in the data root %s", ofPath.Err, r.dir)
}
