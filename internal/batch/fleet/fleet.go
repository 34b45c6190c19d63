// Package fleet is what workers do together: they announce themselves, and elect one
// of them to sweep for chunks that nothing is going to commit.
package fleet

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
)

const workersKey = "snakeq:v1:{workers}"

// keys are the list of workers, and the sweeper of each of ledger.Formats. Each format
// elects its own, since a worker cannot sweep a format of a later release.
var keys = []string{workersKey, workersKey + ":sweeper", workersKey + ":sweeper:2", workersKey + ":sweeper:3"}

var (
	//go:embed announce.lua
	announceSource string
	announceScript = redisconn.NewScript(announceSource)
	//go:embed leave.lua
	leaveSource string
	leaveScript = redisconn.NewScript(leaveSource)
)

// A Fleet is the workers of one Redis. It is safe for concurrent use.
type Fleet struct {
	conn   *redisconn.Conn
	queue  *queue.Client
	ledger *ledger.Ledger
	gauge  *room.Gauge
}

// New returns the fleet of conn's Redis.
func New(conn *redisconn.Conn, tasks *queue.Client, l *ledger.Ledger, gauge *room.Gauge) *Fleet {
	return &Fleet{conn, tasks, l, gauge}
}

// A Worker is what a worker process tells of itself. asynq's own list of servers
// is slower to notice a death, and lists a task only seconds after it began.
type Worker struct {
	ID            string    `json:"id"`
	Host          string    `json:"host"`
	PID           int       `json:"pid"`
	Concurrency   int       `json:"concurrency"`
	Started       time.Time `json:"started"`
	Grids         int       `json:"grids"`
	Tasks         []string  `json:"tasks"`          // the IDs of those that it is working on
	Shards        int       `json:"shards"`         // how many it can hold; 0 without a data root
	Batch         string    `json:"batch,omitzero"` // the only one whose shards it takes, if it is set
	HasOutputRoot bool      `json:"has_output_root,omitzero"`
	// Older releases tell none of the next three.
	InHand    []Task `json:"in_hand,omitzero"`    // more about each of its tasks
	GridsRead int    `json:"grids_read,omitzero"` // with those of the tasks in hand
	// Paces has its work in each second, lately, by the name of the batch.
	Paces map[string]meter.Work `json:"paces,omitzero"`

	Seen time.Time `json:"-"` // when it told this, by Redis's clock
}

// A Task is one that a worker has in hand.
type Task struct {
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
}

// Slots returns how many tasks of a batch that names files some workers can hold.
func Slots(workers []Worker, format ledger.Format, batch string) (slots int) {
	for _, w := range workers {
		if w.Takes(format, batch) {
			slots += w.Shards
		}
	}
	return slots
}

// Takes reports whether the worker takes the tasks of a batch.
func (w Worker) Takes(format ledger.Format, batch string) bool {
	switch format {
	case ledger.Shared:
		return w.Shards > 0 && (w.Batch == "" || w.Batch == batch)
	case ledger.Written:
		return w.Shards > 0 && w.Batch == "" && w.HasOutputRoot
	}
	return true
}

// announce tells that a worker is alive, and returns the formats that it is to sweep.
func (f *Fleet) announce(ctx context.Context, w Worker) ([]ledger.Format, error) {
	data, err := json.Marshal(w)
	if err != nil {
		return nil, err
	}
	life := f.conn.Timings.WorkerLife.Milliseconds()
	elected, err := announceScript.Run(ctx, f.conn, keys, w.ID, data, life).Int64Slice()
	formats := make([]ledger.Format, len(elected))
	for i, format := range elected {
		formats[i] = ledger.Format(format)
	}
	return formats, err
}

func (f *Fleet) leave(ctx context.Context, id string) error {
	return leaveScript.Run(ctx, f.conn, keys, id).Err()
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
