package fleet

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/storage"
)

const workersKey = "snakeq:v4:{workers}"

// keys are the list of workers, and the one that sweeps.
var keys = []string{workersKey, workersKey + ":sweeper"}

//go:embed lua
var sources embed.FS

var (
	announceScript = redisconn.NewScript(sources, "announce")
	leaveScript    = redisconn.NewScript(sources, "leave")
)

// A Worker is what a worker process tells of itself. asynq's own list of servers
// is slower to notice a death, and lists a task only seconds after it began.
type Worker struct {
	ID          string `json:"id"`
	Host        string `json:"host"`
	PID         int    `json:"pid"`
	Version     string `json:"version,omitzero"`
	Concurrency int    `json:"concurrency"`
	FileSlots   int    `json:"file_slots"`     // for tasks that name files; 0 without a data root
	Batch       string `json:"batch,omitzero"` // if it is set, this is that batch's own worker, and takes nothing else
	Roots
	CacheTTL  time.Duration `json:"cache_ttl,omitzero"`
	Started   time.Time     `json:"started"`
	Grids     int           `json:"grids"`
	GridsRead int           `json:"grids_read"` // with those of the tasks in hand
	InHand    []Claim       `json:"in_hand,omitzero"`
	// Paces has its work in each second, lately, by the name of the batch.
	Paces map[string]meter.Work `json:"paces,omitzero"`

	Seen time.Time `json:"-"` // when it told this, by Redis's clock
}

// Roots are those of a worker. Each is nil if it has none.
type Roots struct {
	DataRoot   *storage.FolderID `json:"data_root,omitzero"`
	OutputRoot *storage.FolderID `json:"output_root,omitzero"`
}

// A Claim is a task that a worker has in hand.
type Claim struct {
	ID      string    `json:"id"`
	Try     int       `json:"try"` // from 1
	Started time.Time `json:"started"`
	Phase   string    `json:"phase"`
	Grids   int       `json:"grids"` // read so far
	// These are of a task that names files. Stored is how many of the bytes that it has read its batch already counts.
	Files  string `json:"files,omitzero"`
	Bytes  int64  `json:"bytes,omitzero"`
	Read   int64  `json:"read,omitzero"`
	Stored int64  `json:"stored,omitzero"`
	// IsLongFile means that the task is one whole file, and has taken some seconds.
	IsLongFile bool `json:"is_long_file,omitzero"`
}

// lacks says why the worker takes no task of a batch, or returns "".
func (w Worker) lacks(kind task.Kind, batch string) Holdup {
	switch {
	case w.Batch != "" && w.Batch != batch:
		return NoWorker
	case kind == task.KindWritten && w.OutputRoot == nil:
		return NoOutputRoot
	case kind.NamesFiles() && w.FileSlots == 0:
		return NoDataRoot
	}
	return ""
}

// FileSlots returns how many tasks of a batch that names files some workers can hold.
func FileSlots(workers []Worker, kind task.Kind, batch string) (slots int) {
	for _, w := range workers {
		if w.lacks(kind, batch) == "" {
			slots += w.FileSlots
		}
	}
	return slots
}

// Window returns how many tasks of a batch may be sent at a time. Queues are first in, first out, so a batch of long
// tasks gets only as many as the workers of its queue can hold. Its next task then goes behind those of a batch that has come since.
func Window(workers []Worker, kind task.Kind, batch string) int {
	if !kind.NamesFiles() {
		return ledger.MaxOpen // its tasks are short
	}
	others := slices.DeleteFunc(slices.Clone(workers), func(w Worker) bool { return w.Batch == batch })
	if len(others) < len(workers) {
		return FileSlots(others, kind, batch) // its own worker needs no queue
	}
	return max(FileSlots(others, kind, batch), 1)
}

// announce tells that a worker is alive, and reports whether it is to sweep.
func (f *Fleet) announce(ctx context.Context, w Worker) (bool, error) {
	data, err := json.Marshal(w)
	if err != nil {
		return false, err
	}
	args := redisconn.Args{"id": w.ID, "json": data, "life": f.conn.Timings.WorkerLife.Milliseconds()}
	return announceScript().Run(ctx, f.conn, keys, args).Bool()
}

func (f *Fleet) leave(ctx context.Context, id string) error {
	return leaveScript().Run(ctx, f.conn, keys, redisconn.Args{"id": id}).Err()
}

// Workers lists the live workers, oldest first.
func (f *Fleet) Workers(ctx context.Context) ([]Worker, error) {
	pipe := f.conn.Pipeline()
	entries, clock := pipe.HVals(ctx, workersKey), f.conn.AskTime(ctx, pipe, workersKey)
	_, err := pipe.Exec(ctx)
	now, clockErr := clock()
	if err := cmp.Or(err, clockErr); err != nil {
		return nil, err
	}
	var workers []Worker
	for _, entry := range entries.Val() {
		var w Worker
		beat, data, _ := strings.Cut(entry, " ")
		w.Seen = time.UnixMilli(redisconn.Number(beat))
		alive := now.Sub(w.Seen) < f.conn.Timings.WorkerLife
		if alive && json.Unmarshal([]byte(data), &w) == nil {
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}
