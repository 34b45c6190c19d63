package outdir

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// An openInput is an input for as long as it is being labelled. One on disk, or downloaded, is its own
// storage.Opener, so that all its ranges are of one version, even if it is replaced meanwhile.
type openInput struct {
	storage.File
	isOnDisk bool
	meter    *meter.Meter
	failure  atomic.Pointer[error] // of the first read that has failed
}

func (f *fileWriter) open() (*openInput, error) {
	file, err := pipeline.Open(f.ctx, f.Root, &f.file)
	if err != nil {
		return nil, err
	}
	if err := storage.Check(file, f.file.Stamp()); err != nil {
		file.Close()
		return nil, pipeline.ReadError(&f.file, err)
	}
	return &openInput{File: file, isOnDisk: storage.IsOnDisk(file), meter: meter.From(f.ctx)}, nil
}

// download replaces an object by a copy on disk, if its reader would spend its turn waiting for requests:
// for a small one, and for Parquet, in which it jumps between the columns.
func (f *fileWriter) download() error {
	in := f.input
	if format, _ := record.FormatOf(f.file.Source); in == nil || in.isOnDisk || f.file.Size <= 0 || format != record.Parquet && f.file.Size > slotBytes {
		return nil
	}
	local, err := f.Folder.storage.Download(in, f.file.Stamp(), f.output.Dir())
	if local != nil {
		in.File.Close()
		in.File, in.isOnDisk = local, true
	}
	return err
}

// Open implements storage.Opener.
func (in *openInput) Open(context.Context, string, storage.Stamp) (storage.File, error) {
	return in, nil
}

// Close leaves the file to the one who has opened it.
func (*openInput) Close() error { return nil }

func (in *openInput) ReadAt(p []byte, offset int64) (int, error) {
	defer in.meter.Enter(meter.Reading)()
	n, err := in.File.ReadAt(p, offset)
	if !in.isOnDisk {
		in.meter.AddDownloaded(int64(n))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		in.failure.CompareAndSwap(nil, new(storage.Cause(err)))
	}
	return n, err
}

// check returns an error unless all that was read is sound, and of one version of the file.
func (in *openInput) check() error {
	if failure := in.failure.Load(); failure != nil {
		return *failure
	}
	return in.CheckUnchanged()
}
