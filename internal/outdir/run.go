package outdir

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/internal/cache"
	"github.com/snakeq/snakeq/internal/fault"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// Run labels the pending inputs in this process, several at once. onProgress is called by one goroutine at a time.
func (j *Job) Run(ctx context.Context, onProgress func(Progress)) error {
	folder, err := Open(j.request.Dir, ".", j.ID())
	if err != nil {
		return err
	}
	defer folder.Close()
	var mu sync.Mutex
	var failed failures
	progress := j.Progress()
	w := &Writer{Folder: folder, Root: anyFile{}, Engine: pipeline.NewEngine(slog.New(slog.DiscardHandler)), Cache: cache.None{}}
	w.OnRead = func(grids int, bytes int64) {
		mu.Lock()
		defer mu.Unlock()
		progress.Counts.Grids += grids
		progress.BytesDone += bytes
		onProgress(progress)
	}
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(max(runtime.GOMAXPROCS(0), 2))
	for _, in := range j.Pending() {
		if working.Err() != nil {
			break
		}
		group.Go(func() error {
			tasks, err := Tasks(working, []Input{in}, pipeline.Plan{Root: w.Root, Template: j.Template()})
			if err == nil {
				err = fault.Catch(func() error {
					_, err := w.Write(working, &tasks[0])
					return err
				})
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				progress.FilesDone++
			}
			return failed.add(err)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err(), failed.err())
}

// anyFile opens a file by the name that it was listed under.
type anyFile struct{}

func (anyFile) Open(_ context.Context, path string, _ storage.Fingerprint) (storage.File, error) {
	file, err := storage.Open(path)
	return file, storage.Cause(err)
}
