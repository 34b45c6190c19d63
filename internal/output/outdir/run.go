package outdir

import (
	"context"
	"log/slog"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/batch/cache"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// Run labels the pending inputs in this process, several at once. onProgress is called by one goroutine at a time.
func (j *Job) Run(ctx context.Context, onProgress func(Progress)) error {
	folder, err := j.open(ctx, j.ID())
	if err != nil {
		return err
	}
	defer folder.Close()
	var mu sync.Mutex
	progress := j.Progress()
	w := &Writer{Folder: folder, Root: anyFile{}, Engine: pipeline.NewEngine(slog.New(slog.DiscardHandler)), Cache: cache.None{}}
	w.OnRead = func(grids int, bytes int64) {
		mu.Lock()
		defer mu.Unlock()
		progress.Counts.Grids += grids
		progress.BytesDone += bytes
		onProgress(progress)
	}
	pending := j.Pending()
	return w.forEach(ctx, filesOf(pending), max(runtime.GOMAXPROCS(0), 2), func(ctx context.Context, i int, turns *semaphore.Weighted) error {
		tasks, err := Tasks(ctx, pending[i:i+1], pipeline.Plan{Template: j.Template()})
		if err != nil {
			return err
		}
		if _, err := w.writeFile(ctx, &tasks[0], 0, turns); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		progress.FilesDone++
		return nil
	})
}

// anyFile opens a file by the name that it was listed under.
type anyFile struct{}

func (anyFile) Open(_ context.Context, path string, _ storage.Stamp) (storage.File, error) {
	file, err := storage.Open(path)
	return file, storage.Cause(err)
}
