// Package storage says what a store of files can do: list them, open them for reading by ranges, tell whether they
// have changed, and write them so that each appears whole or not at all. Each store is a package below this one, and
// package stores has the table that leads from a name to its store.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A Store is one kind of place that holds files. It is safe for concurrent use, and does nothing until it is used.
type Store interface {
	Namer
	Reader
	Writer
}

// A Namer knows how a store spells its locations. It sends no request.
type Namer interface {
	// Locate reads a name as a user gives it.
	Locate(name string) (Location, error)
	// Resolve returns the one spelling of a location. It is absolute, has no slash at its end, and
	// leads through no link. A link at its end keeps its own name.
	Resolve(Location) (Location, error)
	// Join returns what a path with slashes leads to from a folder.
	Join(folder Location, path string) Location
	// Beside returns what a path that is written in a file leads to. It reports false for a path of another store.
	Beside(file Location, path string) (Location, bool)
	// PathTo undoes Join for two resolved locations. The path is empty for the folder itself.
	PathTo(folder, inner Location) (path string, isInside bool)
	// ResolveRoot checks that a location can be a data root, and returns its one spelling.
	ResolveRoot(Location) (Location, error)
	// PathInRoot returns the path by which a worker finds a listed file under its own data root.
	PathInRoot(root, file Location) (string, error)
	// Identify returns the ID of a resolved folder. It has only the name if no more can be learnt.
	Identify(folder Location) FolderID
}

// A Reader finds and opens files. Its errors have only the cause, and the caller adds the name.
type Reader interface {
	// Prepare returns what is wrong with the settings that a worker's root needs. From then on, the store
	// waits for that root's server even if it has never answered, since the submitter of a task has reached it.
	Prepare(root Location) error
	// Stat looks up one file.
	Stat(context.Context, Location) (Entry, error)
	// Walk visits a location and then, if that is a folder, all that it holds, in the order of their names.
	// It enters a folder only if visit returns true. A store without real folders visits only the first.
	Walk(ctx context.Context, start Location, visit func(Entry) (enter bool)) error
	// Open is the one way to open a file for reading. A file that has another size, time or ETag than its
	// listing gives an error, at once or when it is read. If the location has a Root, nothing outside that is opened.
	Open(ctx context.Context, file Location, listed Stamp) (File, error)
	// Fingerprint returns a text that changes whenever another file takes the place of the one with this
	// complete stamp. It is empty if nothing would show that.
	Fingerprint(file Location, stamp Stamp) (string, error)
	// IsSlowToReach reports whether each opening of a file, and each jump in it, costs a round trip.
	IsSlowToReach() bool
}

// A Writer writes files. Its errors have only the cause, and are ErrUnusable in a store that can only be read.
type Writer interface {
	// ResolveOutput is Resolve for a folder that is to be written to. It follows a link at its end too, and the folder need not exist.
	ResolveOutput(Location) (Location, error)
	// DefaultOutputRoot returns the name of the output root for an output folder, if the user has given none.
	DefaultOutputRoot(dir Location) string
	// Create begins a file.
	Create(context.Context, Location, OutputOptions) (Destination, error)
	// MakeDir makes a folder and those above it, unless they are there.
	MakeDir(Location) error
	// FindWritable returns the path of one of the highest folders under a root that this process may write to, or "" if none is known.
	FindWritable(root Location) string
	// OpenDir opens an output folder by its path under a root.
	OpenDir(root Location, path string) (OutputDir, error)
}

// The kinds of error that callers tell apart, beside fs.ErrNotExist.
var (
	// ErrUnusable is for a name or a setting that cannot be used.
	ErrUnusable = errors.New("unusable")
	// ErrChanged is for a file that was written to while it was open, or an object that was replaced.
	ErrChanged = errors.New("it changed while it was being read")
	// ErrTransient is for a server that was given up after failures that a later try may not meet.
	ErrTransient = errors.New("a later try may succeed")
	// ErrDenied is for a server that refuses a request for lack of rights, as some do for what is not there.
	ErrDenied = errors.New("denied")
	// ErrNotRegular is for a folder, a pipe or a link where a file should be.
	ErrNotRegular = errors.New("it is not a regular file")
	// ErrBadName is for an output that cannot be written because of its name, or of what lies on the way to it. Other outputs still can.
	ErrBadName = errors.New("bad name")
	// ErrOutputLost is for an output whose temporary file has been removed, or whose upload has been aborted, by another process.
	ErrOutputLost = errors.New("another process has removed or replaced it before it was whole")
	// ErrIsInput is for an output that would replace one of OutputOptions.Inputs.
	ErrIsInput = Unusable("it is an input")
)

// Unusable returns an error that is ErrUnusable.
func Unusable(text string) error { return fault.Mark(errors.New(text), ErrUnusable) }

// OutsideRoot is the error for a file that a data root does not hold.
func OutsideRoot(root, file Location) error {
	return fmt.Errorf("%s lies outside the data root %s: choose a higher one", file, root)
}

// OtherStore is the error for a file that is looked for in another kind of store than it was listed in. Their stamps cannot be compared.
func OtherStore(root *Location) error {
	return fmt.Errorf("it was listed in another kind of store than the data root %s; "+
		"a worker's copy must lie in the same kind of store as the submitter's", root)
}

// Cause returns an error of the file system without its paths. Any other stays as it is.
func Cause(err error) error {
	for {
		switch e := err.(type) { //nolint:errorlint // an outer error would be lost
		case *fs.PathError:
			err = e.Err
		case *os.LinkError:
			err = e.Err
		default:
			return err
		}
	}
}
