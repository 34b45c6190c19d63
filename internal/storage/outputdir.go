package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
)

// OwnFolder is the hidden folder of an OutputDir that holds all that is not an output.
const OwnFolder = ".snakeq"

// MarkFile is the file in an OutputDir by which snakeq knows it.
const MarkFile = OwnFolder + "/mark"

// An OutputDir is a folder, or a prefix in S3, that files are written into. Nothing outside it is touched,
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

	// Create begins an output, with the mode of the file that it is going to replace. Its bytes, as they are stored, also go to observer.
	Create(ctx context.Context, name string, observer io.Writer) (*Output, error)
	// RemoveUnfinished removes what writers have begun of some outputs. One that is still at work gets ErrOutputLost.
	RemoveUnfinished(ctx context.Context, names []string) error
	// RemoveAbandoned removes what writers have begun of any output, where it can tell that they have died.
	RemoveAbandoned() error
}

// Contents are the files of an OutputDir.
type Contents struct {
	// Visible are those at any depth, but for hidden ones and those in hidden folders. No link is followed.
	Visible []string
	// Has and Stamp need no request.
	Has   func(name string) bool
	Stamp func(name string) (Stamp, error)
}

// IsBadName reports whether an output cannot be written because of its name, or of what lies on the way to it. Other outputs still can.
func IsBadName(err error) bool {
	causes := []error{
		errOutsideOutputDir, errLeadsOut, errLongKey, syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ,
		syscall.ENOTDIR, syscall.EISDIR, syscall.EEXIST, syscall.ELOOP,
	}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// maxSmallFile bounds ReadFile.
const maxSmallFile = 16 << 20

// isHidden goes by a path with slashes.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// ResolveOutputRoot returns the one name of a folder that exists, or of a prefix in S3.
func ResolveOutputRoot(name string) (string, error) {
	resolved, err := Resolve(name)
	if IsURL(name) {
		if err != nil {
			return "", fmt.Errorf("cannot use the output root %s: %w", Redact(name), err)
		}
		return resolved, nil
	}
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("the output root %s is no folder", Redact(name))
	}
	return resolved, nil
}

// DefaultOutputRoot returns the bucket of an output folder in S3, and else the current folder.
func DefaultOutputRoot(dir string) string {
	if p, err := parseWritable(dir); err == nil {
		return "s3://" + p.host
	}
	return "."
}

// CreateOutputDir opens a folder, which it makes if it is absent.
func (c *Client) CreateOutputDir(dir string) (OutputDir, error) {
	if !IsURL(dir) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, Cause(err)
		}
	}
	return c.OpenOutputDir(dir, ".")
}

// OpenOutputDir opens a folder by its path under a root.
func (c *Client) OpenOutputDir(root, path string) (OutputDir, error) {
	if IsURL(root) {
		return c.openBucketDir(root, path)
	}
	return openDiskDir(root, path)
}
