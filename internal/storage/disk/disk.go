// Package disk is the store of this machine's own files, and of all that is mounted on it.
package disk

import (
	"context"
	"io/fs"
	"os"

	"github.com/snakeq/snakeq/internal/storage"
)

// Store implements storage.Store.
type Store struct{}

// Prepare has no settings to check.
func (Store) Prepare(storage.Location) error { return nil }

// IsSlowToReach is false, since the system reads ahead.
func (Store) IsSlowToReach() bool { return false }

// Stat follows a link.
func (Store) Stat(_ context.Context, l storage.Location) (storage.Entry, error) {
	e := stat(l)
	if e.Err != nil && e.Kind != storage.BrokenLink {
		return e, storage.Cause(e.Err)
	}
	return e, nil
}

func stat(l storage.Location) storage.Entry {
	info, err := os.Stat(l.String())
	return entryOf(l, info, err)
}

// entryOf takes the results of os.Stat.
func entryOf(l storage.Location, info fs.FileInfo, err error) storage.Entry {
	e := storage.Entry{Location: l, Err: err}
	switch {
	case err != nil:
		if _, err := os.Lstat(l.String()); err == nil {
			e.Kind = storage.BrokenLink
		}
	case info.IsDir():
		e.Kind = storage.Folder
	case info.Mode().IsRegular():
		e.Stamp = storage.Stamp{Size: info.Size(), Modified: info.ModTime()}
	default:
		e.Kind, e.Stamp.Size = storage.Special, -1
	}
	return e
}

// Open opens only a regular file.
func (Store) Open(_ context.Context, l storage.Location, listed storage.Stamp) (storage.File, error) {
	var f *file
	var err error
	if l.Root == nil {
		f, err = open(l.String(), os.Stat, os.Open)
	} else {
		f, err = openInRoot(l, listed)
	}
	if err != nil {
		return nil, storage.Cause(err)
	}
	if err := f.compareWith(listed); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Fingerprint adds a file's identity if its stamp covers only its ends. Two shards may well have
// the same ends and the same size, and an archive gives them the same time.
func (Store) Fingerprint(l storage.Location, stamp storage.Stamp) (string, error) {
	if stamp.CoversAll() {
		return stamp.Text(), nil
	}
	identity, err := identityOf(l.String())
	return stamp.Text() + " " + identity, err
}
