package storage

import "io"

// A File is open for reading.
type File interface {
	io.ReaderAt
	io.Closer
	// Expect says that these bytes are going to be read next, and some around both ends.
	Expect(start, end int64)
	// Stamp returns its complete stamp, for which it may read the file's ends.
	Stamp() (Stamp, error)
	// CheckUnchanged returns ErrChanged unless all that has been read so far is of one version of the file.
	CheckUnchanged() error
}

// A Prefetcher is a File whose first read would wait for a request.
type Prefetcher interface {
	// Prefetch asks for the start of the file, and returns how many bytes that is.
	Prefetch() (bytes int64)
}

// Borrow returns a file that is left open when it is closed.
func Borrow(file File) File { return borrowed{file} }

type borrowed struct{ File }

func (borrowed) Close() error { return nil }
