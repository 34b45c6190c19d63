// Package storage opens the files of a dataset for reading by ranges: in a folder, in S3, on the web or
// on the Hugging Face Hub. It tells whether they are still the files that a batch began with. It writes
// files to a folder or to S3, so that each appears whole or not at all.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// ErrChanged is for a file that was written to while it was open, or an object that was replaced.
var ErrChanged = errors.New("it changed while it was being read")

// A File is open for reading.
type File interface {
	io.ReaderAt
	io.Closer
	// Expect says that these bytes are going to be read next, and some around both ends.
	Expect(start, end int64)
	// Stamp may read the file's ends.
	Stamp() (Stamp, error)
	// CheckUnchanged returns ErrChanged unless all that has been read so far is of one version of the file.
	CheckUnchanged() error
}

// A Root is what a shared batch's paths are relative to. Each process has its own.
type Root interface {
	// String names the root, without credentials.
	String() string
	// Relative returns the path under the root of a file that has been listed.
	Relative(name string) (string, error)
	// Its Open opens nothing outside the root, whatever the path says.
	Opener
}

// An Opener opens files by their paths.
type Opener interface {
	Open(ctx context.Context, path string, listed Stamp) (File, error)
}

// NewRoot returns a folder, or a prefix in S3, on the web or on the Hub. The client reads its objects.
func NewRoot(name string, client *Client) (Root, error) {
	if !IsURL(name) {
		return newFolder(name)
	}
	location, err := parseLocation(name)
	if err != nil {
		return nil, fmt.Errorf("the data root: %w", err)
	}
	return &prefix{location, client}, nil
}
