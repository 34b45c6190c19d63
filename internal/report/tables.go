package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A table is for people, so it has other columns than the formats that programs read.

// WriteStatuses writes a row for each batch.
func WriteStatuses(to record.Target, batches ...enqueue.Status) error {
	if to.IsForPeople() {
		return statusTable.Write(to, batches...)
	}
	return StatusColumns.Write(to, batches...)
}

var statusTable = record.Columns[enqueue.Status]{
	text("batch", func(b *enqueue.Status) string { return b.Batch }),
	text("state", func(b *enqueue.Status) string { return string(b.State) }),
	text("progress", Progress),
	text("grids", func(b *enqueue.Status) string { return Number(b.Done) }),
	text("age", func(b *enqueue.Status) string { return Age(b.Created) }),
	text("time", Time),
	text("submitter", func(b *enqueue.Status) string { return b.Submitter }),
	text("note", remarks),
	text("error", func(b *enqueue.Status) string { return b.Error }),
}

// Progress says how much of a batch is done. Until a shared one has been read, the number of its grids is not known.
func Progress(b *enqueue.Status) string {
	switch {
	case b.State == enqueue.Unreadable:
		return ""
	case b.State == enqueue.Done:
		return "100%"
	case b.Shared:
		return share(b.BytesRead, b.Bytes) + " of " + Size(b.Bytes)
	case b.State == enqueue.Submitting || b.State == enqueue.Interrupted:
		return Number(b.Total) + " sent"
	}
	return share(int64(b.Done), int64(b.Total)) + " of " + Number(b.Total)
}

// share is for something unfinished, so it stays below 100%.
func share(part, whole int64) string { return fmt.Sprint(min(100*part/max(whole, 1), 99), "%") }

// Time says how long a batch took, or is going to take. It is empty if that is not known.
func Time(b *enqueue.Status) string {
	switch {
	case !b.Finished.IsZero():
		return "took " + Duration(b.Finished.Sub(b.Created))
	case b.TimeLeft >= time.Hour:
		return strings.TrimSuffix(b.TimeLeft.Round(time.Minute).String(), "0s") + " left"
	case b.TimeLeft > 0:
		return Duration(b.TimeLeft) + " left"
	}
	return ""
}

func remarks(b *enqueue.Status) string {
	var all []string
	add := func(applies bool, remark string) {
		if applies {
			all = append(all, remark)
		}
	}
	add(b.Waiting != "", "waiting: "+string(b.Waiting))
	add(b.Behind != "", "behind "+b.Behind)
	add(b.SlowedBy != "", string(b.SlowedBy)+" sets the pace")
	add(b.LastFile != "", "held up by one file that cannot be cut: "+b.LastFile)
	add(b.Priority != enqueue.Normal && b.Priority != "", string(b.Priority)+" priority")
	add(b.Output != "", fmt.Sprintf("%s of %s written to %s", Number(b.FilesDone), Count(b.Files, "file"), b.Output))
	add(b.Invalid > 0, Number(b.Invalid)+" invalid")
	add(b.Mismatched > 0, Number(b.Mismatched)+" mismatched")
	add(b.Cached > 0, Number(b.Cached)+" cached")
	add(b.CacheFailed > 0, "the cache failed for "+Number(b.CacheFailed))
	add(b.CacheFull > 0, "the cache had no room for "+Number(b.CacheFull))
	return strings.Join(all, "; ")
}

// WriteWorkers writes a row for each worker. Below a table of them comes one of their tasks.
func WriteWorkers(to record.Target, workers []Worker) error {
	if !to.IsForPeople() {
		return WorkerColumns.Write(to, workers...)
	}
	var tasks []enqueue.Task
	for _, w := range workers {
		tasks = append(tasks, w.Tasks...)
	}
	if err := workerTable.Write(to, workers...); err != nil || len(tasks) == 0 {
		return err
	}
	_, err := io.WriteString(to.Out, "\n")
	return cmp.Or(err, taskTable.Write(to, tasks...))
}

var workerTable = record.Columns[Worker]{
	text("worker", func(w *Worker) string { return w.ID }),
	text("host", func(w *Worker) string { return w.Host }),
	number("pid", func(w *Worker) int { return w.PID }),
	text("tasks", (*Worker).Load),
	text("grids", func(w *Worker) string { return Number(w.Grids) }),
	text("age", func(w *Worker) string { return Age(w.Started) }),
	text("version", (*Worker).ShortVersion),
	text("roots", (*Worker).Roots),
}

// Roots names those that a worker has.
func (w Worker) Roots() string {
	switch {
	case w.HasDataRoot && w.HasOutputRoot:
		return "data, output"
	case w.HasDataRoot:
		return "data"
	case w.HasOutputRoot:
		return "output"
	}
	return ""
}

// Load says how many tasks a worker holds. It is busy with fewer than it can hold if they name files, since each of those takes a core.
func (w Worker) Load() string {
	load := fmt.Sprint(w.Active, " of ", w.Concurrency)
	withFiles := slices.DeleteFunc(slices.Clone(w.Tasks), func(t enqueue.Task) bool { return t.Files == "" })
	if w.Active >= w.Concurrency || w.FileSlots > 0 && len(withFiles) >= w.FileSlots {
		return load + ", busy"
	}
	return load
}

// ShortVersion has as much of a commit as people use.
func (w Worker) ShortVersion() string { return fmt.Sprintf("%.12s", w.Version) }

var taskTable = record.Columns[enqueue.Task]{
	text("batch", func(t *enqueue.Task) string { return t.Batch }),
	text("worker", func(t *enqueue.Task) string { return t.Worker }),
	text("phase", func(t *enqueue.Task) string { return string(t.Phase) }),
	text("progress", TaskProgress),
	number("attempt", func(t *enqueue.Task) int { return t.Attempt }),
	text("age", func(t *enqueue.Task) string { return Age(t.Started) }),
	text("input", func(t *enqueue.Task) string { return cmp.Or(t.Files, fmt.Sprint("task ", t.Chunk)) }),
}

// TaskProgress says how much a task has read.
func TaskProgress(t *enqueue.Task) string {
	switch {
	case t.Bytes > 0:
		return share(t.BytesRead, t.Bytes) + " of " + Size(t.Bytes)
	case t.Grids > 0:
		return Count(t.Grids, "grid")
	}
	return ""
}

// WriteCacheStats writes their one row.
func WriteCacheStats(to record.Target, stats enqueue.CacheStats) error {
	if to.IsForPeople() {
		return cacheTable.Write(to, stats)
	}
	return cacheColumns.Write(to, stats)
}

var cacheTable = record.Columns[enqueue.CacheStats]{
	text("entries", func(s *enqueue.CacheStats) string { return Number(s.Entries) }),
	text("redis_used", func(s *enqueue.CacheStats) string { return sizeIfKnown(s.RedisUsed) }),
	text("redis_limit", func(s *enqueue.CacheStats) string { return sizeIfKnown(s.RedisLimit) }),
	count("cache_failed", func(s *enqueue.CacheStats) int { return s.Failed }),
	count("cache_full", func(s *enqueue.CacheStats) int { return s.Full }),
	text("warning", func(s *enqueue.CacheStats) string { return s.Warning }),
}

func sizeIfKnown(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return Size(bytes)
}

// Age says in one unit how long ago something was. It is empty for the zero time.
func Age(t time.Time) string {
	switch age := max(time.Since(t), 0); {
	case t.IsZero():
		return ""
	case age < 2*time.Minute:
		return fmt.Sprint(int(age.Seconds()), "s")
	case age < 2*time.Hour:
		return fmt.Sprint(int(age.Minutes()), "m")
	case age < 48*time.Hour:
		return fmt.Sprint(int(age.Hours()), "h")
	default:
		return fmt.Sprint(int(age.Hours()/24), "d")
	}
}
