package outdir

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/task"
)

// A Writer labels files into a folder. It is safe for concurrent use, and so is doing a file twice.
type Writer struct {
	Folder *Folder
	Root   storage.Opener // of the inputs
	Engine *pipeline.Engine
	Cache  cache.Cache
	// OnRead, if set, is told of more grids and bytes of input.
	OnRead func(grids int, bytes int64)

	activity atomic.Int64
}

// Activity returns a number that grows unless the writer is waiting for a file.
func (w *Writer) Activity() int64 { return w.activity.Load() }

// Write does the files of a task that are not done, and returns the receipts of all. An input that is
// at fault does not keep the others from their outputs. One that cannot be read is a gridfile.ErrRead.
func (w *Writer) Write(ctx context.Context, t *task.Written) (receipts []*Receipt, _ error) {
	var failed failures
	for i := range t.Files {
		r, err := w.writeFile(ctx, t, i)
		if err := failed.add(err); err != nil {
			return nil, err
		}
		receipts = append(receipts, r)
	}
	if err := failed.err(); err != nil {
		return nil, err
	}
	return receipts, nil
}

// failures are those that concern one input alone.
type failures struct {
	first []error
	more  int
}

// add returns the error if it is of another kind, such as a full disk.
func (f *failures) add(err error) error {
	switch {
	case !errors.Is(err, gridfile.ErrRead) && !errors.Is(err, record.ErrUnfit):
		return err
	case len(f.first) < record.MaxNamed:
		f.first = append(f.first, err)
	default:
		f.more++
	}
	return nil
}

func (f *failures) err() error {
	if f.more > 0 {
		return errors.Join(append(f.first, fmt.Errorf("and %d more files", f.more))...)
	}
	return errors.Join(f.first...)
}

// maxStarts bounds the tries of a writer that keeps losing its temporary file.
const maxStarts = 10

var errTemporaryLost = errors.New("its temporary file keeps being removed, as another run on this folder does when it begins")

func (w *Writer) writeFile(ctx context.Context, t *task.Written, i int) (*Receipt, error) {
	file, out := t.Files[i], t.Outputs[i]
	if first, _, _ := strings.Cut(path.Clean(out.Name), "/"); !filepath.IsLocal(out.Name) || strings.EqualFold(first, ownFolder) {
		return nil, fmt.Errorf("%q is no name for an output: it leads out of the output folder, or into %s", out.Name, ownFolder)
	}
	mayExtend := true
	for range maxStarts {
		if r := w.Folder.receiptOf(&file, out); r != nil {
			return r, ctx.Err()
		}
		f := &fileWriter{Writer: w, ctx: ctx, template: t.Shard, file: file, out: out, options: w.Folder.mark.Options}
		err := f.write(mayExtend)
		if err == nil {
			return &f.receipt, nil
		}
		if w.OnRead != nil {
			w.OnRead(-f.receipt.Counts.Grids, -f.bytesRead)
		}
		if errors.Is(err, record.ErrCannotExtend) {
			mayExtend = false
		} else if !errors.Is(err, errTemporaryLost) {
			return nil, err
		}
	}
	return nil, w.Folder.cannotWrite(out.Name, errTemporaryLost)
}
