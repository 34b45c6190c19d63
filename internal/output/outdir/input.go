package outdir

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// An openInput is an input for as long as it is being labelled. It remembers a read that has failed, which a decoder may take for damage.
type openInput struct {
	storage.File
	// isLocal means that it lies on this machine, or has been downloaded. All its ranges are then
	// read from this one open file, so they are of one version, even if it is replaced meanwhile.
	isLocal bool
	meter   *meter.Meter
	failure atomic.Pointer[error]
}

func (f *fileWriter) open() (*openInput, error) {
	defer f.Meter.Enter(meter.Reading)()
	file, err := f.file.Open(f.ctx)
	if err != nil {
		return nil, pipeline.ReadError(&f.file, err)
	}
	if err := storage.Check(file, f.file.Stamp); err != nil {
		file.Close()
		return nil, pipeline.ReadError(&f.file, err)
	}
	return &openInput{File: file, isLocal: !f.file.Location.Store.IsSlowToReach(), meter: f.Meter}, nil
}

// download replaces the input by a local copy, if its reader would hold a core while it waits for
// requests: for a small file, and for one in which it jumps about.
func (f *fileWriter) download() error {
	in := f.input
	if in == nil || in.isLocal || f.file.Size <= 0 {
		return nil
	}
	if f.file.Size > slotBytes && !f.file.Jumps() {
		return nil
	}
	local, err := storage.Download(in, f.file.Stamp, f.output.TempDir())
	if errors.Is(err, storage.ErrTemporaryFile) {
		f.warnNoRoom.Do(func() {
			f.Log.Warn("an input cannot be downloaded, so it is read in ranges, which may be slow", "cause", err)
		})
		return nil
	}
	if err != nil {
		return err
	}
	in.Close()
	in.File, in.isLocal = local, true
	return nil
}

func (in *openInput) ReadAt(p []byte, offset int64) (int, error) {
	defer in.meter.Enter(meter.Reading)()
	n, err := in.File.ReadAt(p, offset)
	if !in.isLocal {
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
