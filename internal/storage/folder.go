package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A folder is a root on this machine.
type folder struct {
	dir string // absolute, and without links
}

func newFolder(dir string) (Root, error) {
	resolved, err := resolve(dir)
	if err != nil {
		return nil, fmt.Errorf("the data root is no folder: %w", RedactError(err))
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the data root %s is no folder", dir)
	}
	return &folder{resolved}, nil
}

func (r *folder) String() string { return r.dir }

// Relative follows any links.
func (r *folder) Relative(name string) (string, error) {
	if IsURL(name) {
		return "", fmt.Errorf("%s lies outside the data root %s: give a prefix of that URL as the data root", name, r.dir)
	}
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

// Open opens only a regular file, and follows no link out of the root.
func (r *folder) Open(_ context.Context, path string, listed Stamp) (File, error) {
	if listed.ETag != "" || listed.Size < 0 {
		return nil, errOtherStore("in S3, on the web or on the Hub", r)
	}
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
	switch {
	case escapes(ofPath.Err):
		return nil, fmt.Errorf("it is, or leads through, an absolute link or a place outside the data root %s: choose a higher one", r.dir)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w, in the data root %s; unless it has been removed, that root differs from the submitter's --data-root", ofPath.Err, r.dir)
	}
	return nil, fmt.Errorf("%w, in the data root %s", ofPath.Err, r.dir)
}

// escapes reports whether os.Root has refused a path for where it leads. os does not export that error.
func escapes(cause error) bool { return cause.Error() == "path escapes from parent" }
