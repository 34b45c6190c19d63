package outdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// A Writer labels files into a folder. It is safe for concurrent use, and so is doing a file twice.
type Writer struct {
	Folder *Folder
	Engine *pipeline.Engine
	Cache  cache.Cache
	Log    *slog.Logger
	Meter  *meter.Meter // may be nil
	// OnRead, if set, is told of more grids and bytes of input.
	OnRead func(grids int, bytes int64)

	warnNoRoom sync.Once
}

// Write does the files of a task that are not done, and returns the receipts of all. An input that is
// at fault does not keep the others from their outputs. One that cannot be read is a input.ErrRead.
func (w *Writer) Write(ctx context.Context, t *task.Written) ([]*Receipt, error) {
	if err := w.Folder.upgrade(ctx); err != nil {
		return nil, err
	}
	receipts := make([]*Receipt, len(t.Files))
	err := w.forEach(ctx, t.Files, 1, func(ctx context.Context, i int, cores *semaphore.Weighted) (err error) {
		receipts[i], err = w.writeFile(ctx, t, i, cores)
		return err
	})
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

// maxStarts bounds the tries of a writer that keeps losing its temporary file or its upload.
const maxStarts = 10

func (w *Writer) writeFile(ctx context.Context, t *task.Written, i int, cores *semaphore.Weighted) (*Receipt, error) {
	file, out := t.Files[i], t.Outputs[i]
	if first, _, _ := strings.Cut(path.Clean(out.Name), "/"); !filepath.IsLocal(out.Name) || strings.EqualFold(first, storage.OwnFolder) {
		return nil, fmt.Errorf("%q is no name for an output: it leads out of the output folder, or into %s", out.Name, storage.OwnFolder)
	}
	mayCopy := true
	for range maxStarts {
		if r, err := w.Folder.receiptOf(ctx, out); r != nil || err != nil {
			return r, cmp.Or(ctx.Err(), err)
		}
		f := &fileWriter{Writer: w, ctx: ctx, cores: cores, template: t.Shard, file: file, out: out, options: w.Folder.mark.Options}
		err := f.write(mayCopy)
		if err == nil {
			receipt := f.receipt // a pointer into f would keep its buffers until the task ends
			return &receipt, nil
		}
		if w.OnRead != nil {
			w.OnRead(-f.export.Counts.Grids, -f.bytesRead)
		}
		if errors.Is(err, export.ErrCannotCopy) {
			mayCopy = false
		} else if !errors.Is(err, storage.ErrOutputLost) {
			return nil, err
		}
	}
	return nil, w.Folder.cannotWrite(out.Name, errors.New("another process keeps removing it before it is whole"))
}
