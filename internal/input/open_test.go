package input

import (
	"context"
	"io"

	"github.com/snakeq/snakeq/internal/storage"
)

func openPaths(paths []string, opts Options) (*Reader, error) {
	return Open(context.Background(), opts.Stores(), paths, opts)
}

// openBytes reads a file whose bytes come from anywhere.
func openBytes(name string, size int, content io.ReaderAt, opts Options) (*Reader, error) {
	return OpenPart(context.Background(), Part{Source: name, Stamp: storage.Stamp{Size: int64(size)}, Opened: testFile{ReaderAt: content}}, opts)
}

// A testFile has only the methods of a storage.File that a Reader calls.
type testFile struct {
	storage.File
	io.ReaderAt
}

func (f testFile) ReadAt(p []byte, offset int64) (int, error) { return f.ReaderAt.ReadAt(p, offset) }
func (testFile) Expect(_, _ int64)                            {}
func (testFile) CheckUnchanged() error                        { return nil }
