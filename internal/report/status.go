package report

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/output/record"
)

func text[T any](name string, get func(*T) string) record.Column[T] {
	return record.Column[T]{Name: name, Kind: field.String, Value: func(item *T, v *field.Value) { v.SetText(get(item)) }}
}

func number[T any](name string, get func(*T) int) record.Column[T] {
	return numberIf(name, func(item *T) (bool, int) { return true, get(item) })
}

// count is absent while it is zero.
func count[T any](name string, get func(*T) int) record.Column[T] {
	return numberIf(name, func(item *T) (bool, int) { return get(item) > 0, get(item) })
}

func numberIf[T any](name string, get func(*T) (isPresent bool, n int)) record.Column[T] {
	return record.Column[T]{Name: name, Kind: field.Int, Value: func(item *T, v *field.Value) { v.SetIntIf(get(item)) }}
}

// flag is absent unless it is true.
func flag[T any](name string, get func(*T) bool) record.Column[T] {
	return record.Column[T]{Name: name, Kind: field.Bool, Value: func(item *T, v *field.Value) {
		if get(item) {
			v.SetBool(true)
		}
	}}
}

// StatusColumns are those of a batch.
var StatusColumns = record.Columns[enqueue.Status]{
	text("batch", func(b *enqueue.Status) string { return b.Batch }),
	text("state", func(b *enqueue.Status) string { return string(b.State) }),
	number("total", func(b *enqueue.Status) int { return b.Total }),
	number("done", func(b *enqueue.Status) int { return b.Done }),
	number("cached", func(b *enqueue.Status) int { return b.Cached }),
	number("invalid", func(b *enqueue.Status) int { return b.Invalid }),
	text("priority", func(b *enqueue.Status) string { return string(b.Priority) }),
	text("created", func(b *enqueue.Status) string { return timeText(b.Created) }),
	text("error", func(b *enqueue.Status) string { return b.Error }),
	text("waiting", func(b *enqueue.Status) string { return string(b.Waiting) }),
	count("cache_failed", func(b *enqueue.Status) int { return b.CacheFailed }),
	count("cache_full", func(b *enqueue.Status) int { return b.CacheFull }),
	numberIf("bytes", func(b *enqueue.Status) (bool, int) { return b.Shared, int(b.Bytes) }),
	numberIf("bytes_done", func(b *enqueue.Status) (bool, int) { return b.Shared, int(b.BytesDone) }),
	count("mismatched", func(b *enqueue.Status) int { return b.Mismatched }),
	numberIf("files", func(b *enqueue.Status) (bool, int) { return b.Output != "", b.Files }),
	numberIf("files_done", func(b *enqueue.Status) (bool, int) { return b.Output != "", b.FilesDone }),
	text("output", func(b *enqueue.Status) string { return b.Output }),
	text("behind", func(b *enqueue.Status) string { return b.Behind }),
	text("finished", func(b *enqueue.Status) string { return timeText(b.Finished) }),
	count("seconds_left", func(b *enqueue.Status) int { return int(b.TimeLeft.Seconds()) }),
	text("submitter", func(b *enqueue.Status) string { return b.Submitter }),
}

// A Worker is one with its tasks in hand.
type Worker struct {
	enqueue.Worker
	Tasks []enqueue.Task
}

// Workers lists the live workers, oldest first.
func Workers(ctx context.Context, c *enqueue.Client) ([]Worker, error) {
	live, err := c.Workers(ctx)
	if err != nil {
		return nil, err
	}
	tasks, err := c.Tasks(ctx)
	byWorker := map[string][]enqueue.Task{}
	for _, t := range tasks {
		byWorker[t.Worker] = append(byWorker[t.Worker], t)
	}
	workers := make([]Worker, len(live))
	for i, w := range live {
		w.Active = len(byWorker[w.ID]) // it may have told of itself again in between
		workers[i] = Worker{w, byWorker[w.ID]}
	}
	return workers, err
}

// WorkerColumns are those of a worker.
var WorkerColumns = record.Columns[Worker]{
	text("worker", func(w *Worker) string { return w.ID }),
	text("host", func(w *Worker) string { return w.Host }),
	number("pid", func(w *Worker) int { return w.PID }),
	number("concurrency", func(w *Worker) int { return w.Concurrency }),
	number("active", func(w *Worker) int { return w.Active }),
	number("grids", func(w *Worker) int { return w.Grids }),
	text("started", func(w *Worker) string { return timeText(w.Started) }),
	flag("has_data_root", func(w *Worker) bool { return w.HasDataRoot }),
	flag("has_output_root", func(w *Worker) bool { return w.HasOutputRoot }),
	{Name: "tasks", Kind: field.String, Value: func(w *Worker, v *field.Value) {
		if len(w.Tasks) > 0 {
			v.SetField(taskList(w.Tasks))
		}
	}},
	text("version", func(w *Worker) string { return w.Version }),
}

var taskColumns = record.Columns[enqueue.Task]{
	text("batch", func(t *enqueue.Task) string { return t.Batch }),
	number("chunk", func(t *enqueue.Task) int { return t.Chunk }),
	number("attempt", func(t *enqueue.Task) int { return t.Attempt }),
	text("started", func(t *enqueue.Task) string { return timeText(t.Started) }),
	text("phase", func(t *enqueue.Task) string { return string(t.Phase) }),
	number("grids", func(t *enqueue.Task) int { return t.Grids }),
	text("files", func(t *enqueue.Task) string { return t.Files }),
	numberIf("bytes", func(t *enqueue.Task) (bool, int) { return t.Files != "", int(t.Bytes) }),
	numberIf("bytes_read", func(t *enqueue.Task) (bool, int) { return t.Files != "", int(t.BytesRead) }),
}

func taskList(tasks []enqueue.Task) *field.Field {
	objects := make([][]byte, len(tasks))
	for i := range tasks {
		objects[i] = taskColumns.JSON(&tasks[i])
	}
	return &field.Field{JSON: slices.Concat([]byte("["), bytes.Join(objects, []byte(",")), []byte("]"))}
}

var cacheColumns = record.Columns[enqueue.CacheStats]{
	number("entries", func(s *enqueue.CacheStats) int { return s.Entries }),
	count("redis_used_bytes", func(s *enqueue.CacheStats) int { return int(s.RedisUsed) }),
	count("redis_limit_bytes", func(s *enqueue.CacheStats) int { return int(s.RedisLimit) }),
	count("cache_failed", func(s *enqueue.CacheStats) int { return s.Failed }),
	count("cache_full", func(s *enqueue.CacheStats) int { return s.Full }),
	text("warning", func(s *enqueue.CacheStats) string { return s.Warning }),
}

// RemovedColumns has the one number that clearing the cache gives.
var RemovedColumns = record.Columns[int]{number("removed", func(n *int) int { return *n })}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
