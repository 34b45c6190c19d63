package storage

import (
	"context"
	"io"
	"strings"
)

// OwnFolder is the hidden folder of an OutputDir that holds all that is not an output.
const OwnFolder = ".snakeq"

// MarkFile is the file in an OutputDir by which snakeq knows it.
const MarkFile = OwnFolder + "/mark"

// An OutputDir is a folder that files are written into. Nothing outside it is touched,
// whatever a name or a link says. Names have slashes. Its errors have only the cause, for the caller to add the name.
type OutputDir interface {
	io.Closer
	// ReadFile reads a small file.
	ReadFile(ctx context.Context, name string) ([]byte, error)
	// WriteFile writes a small file. A crash may leave a part of it.
	WriteFile(ctx context.Context, name string, data []byte) error
	// WriteNewFile writes and syncs a small file. If one has that name, the error is fs.ErrExist.
	WriteNewFile(ctx context.Context, name string, data []byte) error
	// Open opens a file, and follows no link that has its name. Anything but a file is ErrNotRegular.
	Open(ctx context.Context, name string) (File, error)
	// List returns the names in a folder that has only files. An absent one has none.
	List(ctx context.Context, folder string) ([]string, error)
	// Contents looks at all files at once.
	Contents(ctx context.Context) (Contents, error)
	// AnyVisibleFile returns one of Contents.Visible, or "".
	AnyVisibleFile(ctx context.Context) (string, error)

	// Create begins an output, with the mode of the file that it is going to replace.
	Create(ctx context.Context, name string) (Destination, error)
	// RemoveUnfinished removes what writers have begun of some outputs. One that is still at work gets ErrOutputLost.
	RemoveUnfinished(ctx context.Context, names []string) error
	// RemoveAbandoned removes what writers have begun of any output, where it can tell that they have died.
	RemoveAbandoned() error
}

// Contents are the files of an OutputDir.
type Contents struct {
	// Visible are those at any depth, but for hidden ones and those in hidden folders. No link is followed.
	Visible []string
	// Has and Stamp look up any file, also a hidden one. They send no request.
	Has   func(name string) bool
	Stamp func(name string) (Stamp, error)
}

// MaxSmallFile bounds OutputDir.ReadFile.
const MaxSmallFile = 16 << 20

// IsHidden reports whether any part of a path with slashes begins with a dot.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// MarkedFolder returns the folder that a path with slashes is the mark of.
func MarkedFolder(name string) (dir string, isMark bool) {
	return strings.CutSuffix(name, "/"+MarkFile)
}
