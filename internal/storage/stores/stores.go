// Package stores has the table that leads from a name to its store.
package stores

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/disk"
	"github.com/snakeq/snakeq/internal/storage/hub"
	"github.com/snakeq/snakeq/internal/storage/remote"
	"github.com/snakeq/snakeq/internal/storage/s3"
	"github.com/snakeq/snakeq/internal/storage/web"
)

// Options are those of a Set.
type Options struct {
	// Log is told when a server keeps a job waiting. It may be nil.
	Log *slog.Logger
	// InstanceRole allows asking the cloud's metadata service for keys.
	InstanceRole bool
	// Timings are timing.Default, unless they are set.
	Timings timing.Timings
}

// A Set has one store of each kind. A job that uses one Set gets its keys once, and sees one commit of a dataset on the Hub.
type Set struct{ byScheme map[string]storage.Store }

// New sends no request, and reads no setting yet.
func New(opts Options) *Set {
	client := remote.NewClient(opts.Log, cmp.Or(opts.Timings, timing.Default()))
	onWeb := web.New(client)
	return &Set{byScheme: map[string]storage.Store{
		"":      disk.Store{},
		"s3":    s3.New(client, opts.InstanceRole),
		"hf":    hub.New(client),
		"http":  onWeb,
		"https": onWeb,
	}}
}

// urlStart needs two letters, since one may be a drive.
var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://`)

// Locate reads a name as a user gives it. Its error is storage.ErrUnusable, and has only the cause.
func (s *Set) Locate(name string) (storage.Location, error) {
	scheme := strings.ToLower(strings.TrimSuffix(urlStart.FindString(name), "://"))
	store, isKnown := s.byScheme[scheme]
	if !isKnown {
		known := slices.Sorted(maps.Keys(s.byScheme))[1:]
		return storage.Location{}, storage.Unusable(scheme + ":// is not read: give a file, or one of " + strings.Join(known, "://, ") + "://")
	}
	l, err := store.Locate(name)
	if err != nil {
		return l, fault.Mark(err, storage.ErrUnusable)
	}
	return l, nil
}

// DataRoot returns the location of a data root.
func (s *Set) DataRoot(name string) (storage.Location, error) {
	root, err := s.Locate(name)
	if err == nil {
		root, err = root.Store.ResolveRoot(root)
	}
	if err != nil {
		return root, fmt.Errorf("cannot use the data root %s: %w", Redact(name), err)
	}
	return root, nil
}

// FindFolder returns this process's location of a folder that another has told of, if that holds inner.
func (s *Set) FindFolder(told storage.FolderID, inner storage.Location) (_ storage.Location, isFound bool) {
	if urlStart.MatchString(told.Name) {
		folder, err := s.Locate(told.Name)
		if err != nil || folder.Store != inner.Store {
			return folder, false
		}
		_, err = folder.Store.PathInRoot(folder, inner)
		return folder, err == nil
	}
	folder, err := inner.Store.ResolveOutput(inner)
	for hasMore := err == nil; hasMore; folder, hasMore = folder.Parent() {
		if told.Matches(folder.Store.Identify(folder)) {
			return folder, true
		}
	}
	return folder, false
}

// OutputDir returns the one location of an output folder, which need not exist. Its error has only the cause.
func (s *Set) OutputDir(name string) (storage.Location, error) {
	dir, err := s.Locate(name)
	if err != nil {
		return dir, err
	}
	return dir.Store.ResolveOutput(dir)
}

// OutputRoot returns the location of an output root, which must exist.
func (s *Set) OutputRoot(name string) (storage.Location, error) {
	root, err := s.OutputDir(name)
	if err == nil {
		root, err = root.Store.ResolveRoot(root)
	}
	if err != nil {
		return root, fmt.Errorf("cannot use the output root %s: %w", Redact(name), err)
	}
	return root, nil
}

// Create begins a file. A name that cannot be written is storage.ErrUnusable, unless a server has refused it.
func (s *Set) Create(ctx context.Context, name string, opts storage.OutputOptions) (*storage.Output, error) {
	l, err := s.Locate(name)
	var to storage.Destination
	if err == nil {
		to, err = l.Store.Create(ctx, l, opts)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", Redact(name), err)
	}
	return storage.NewOutput(to, name, nil), nil
}
