package report

import (
	"github.com/snakeq/snakeq/enqueue"
)

// WriteStatuses writes a row for each batch.
func WriteStatuses(to Target, batches ...enqueue.Status) error {
	w := New(to, "batch", "state", "total", "done", "cached", "invalid", "priority", "created", "error",
		"waiting", "cache_failed", "cache_full", "bytes", "bytes_done", "mismatched", "uncompared")
	for _, b := range batches {
		w.Text(b.Batch)
		w.Text(string(b.State))
		for _, n := range []int{b.Total, b.Done, b.Cached, b.Invalid} {
			w.Int(n)
		}
		w.Text(string(b.Priority))
		w.Time(b.Created)
		w.Text(b.Error)
		w.Text(string(b.Waiting))
		w.IntIf(b.CacheFailed > 0, b.CacheFailed)
		w.IntIf(b.CacheFull > 0, b.CacheFull)
		w.IntIf(b.Shared, int(b.Bytes))
		w.IntIf(b.Shared, int(b.BytesDone))
		w.IntIf(b.Mismatched > 0, b.Mismatched)
		w.IntIf(b.Uncompared > 0, b.Uncompared)
		w.End()
	}
	return w.Flush()
}

// WriteWorkers writes a row for each worker.
func WriteWorkers(to Target, workers ...enqueue.Worker) error {
	out := New(to, "worker", "host", "pid", "concurrency", "active", "grids", "started", "has_data_root")
	for _, w := range workers {
		out.Text(w.ID)
		out.Text(w.Host)
		for _, n := range []int{w.PID, w.Concurrency, w.Active, w.Grids} {
			out.Int(n)
		}
		out.Time(w.Started)
		out.trueIf(w.HasDataRoot)
		out.End()
	}
	return out.Flush()
}
