package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// An OpenChunk is admitted but not committed.
type OpenChunk struct {
	Number   int
	Attempt  int   // which copy of its task is the current one
	Stalls   int   // how many copies were made since a user last stepped in
	Bytes    int64 // of its data
	Admitted time.Time
	Place    Place // only of a shard
}

// A Place is where a shard's task is.
type Place string

// The places of a task.
const (
	OwnQueue  Place = "own"
	HighQueue Place = "high"
	Parked    Place = "parked" // it has none, until its turn has come and there is room for its rows
)

// IsParked reports whether the chunk has no task.
func (c OpenChunk) IsParked() bool { return c.Place == Parked }

func parseOpen(chunk int, entry string) OpenChunk {
	var words [7]string
	copy(words[:], strings.Fields(entry))
	return OpenChunk{Number: chunk, Attempt: number(words[0]), Stalls: number(words[1]), Bytes: redisconn.Number(words[2]), Admitted: millis(words[3]), Place: Place(words[6])}
}

// OpenChunks lists a batch's open chunks in order.
func (l *Ledger) OpenChunks(ctx context.Context, ref Ref) ([]OpenChunk, error) {
	entries, err := l.conn.HGetAll(ctx, ref.key("open")).Result()
	return parseAllOpen(entries), err
}

func parseAllOpen(entries map[string]string) []OpenChunk {
	open := make([]OpenChunk, 0, len(entries))
	for chunk, entry := range entries {
		open = append(open, parseOpen(number(chunk), entry))
	}
	slices.SortFunc(open, func(a, b OpenChunk) int { return a.Number - b.Number })
	return open
}

// WaitingSince returns when the first open chunk of each batch was admitted, or the zero time if it has none that has not failed.
func (l *Ledger) WaitingSince(ctx context.Context, batches []*Batch) ([]time.Time, error) {
	pipe := l.conn.Pipeline()
	cmds := map[int]*redis.MapStringStringCmd{}
	for i, b := range batches {
		if b.Runnable() {
			cmds[i] = pipe.HGetAll(ctx, b.key("open"))
		}
	}
	_, err := pipe.Exec(ctx)
	times := make([]time.Time, len(batches))
	for i, cmd := range cmds {
		hasFailed := func(c OpenChunk) bool { return batches[i].Failures[c.Number] != "" }
		if open := slices.DeleteFunc(parseAllOpen(cmd.Val()), hasFailed); len(open) > 0 {
			times[i] = open[0].Admitted
		}
	}
	return times, err
}

// Kind returns the kind of the batch's tasks.
func (b *Batch) Kind() queue.Kind {
	switch b.Format {
	case Shared:
		return queue.Shards
	case Written:
		return queue.Written
	}
	return queue.Chunks
}

// Task names a chunk's current task. By value, copies go first in line, since the rows after theirs
// are waiting. Batches that take turns have short lines anyway.
func (b *Batch) Task(c OpenChunk) queue.Task {
	priority := b.Priority
	if b.Format.NamesFiles() && c.Place == HighQueue || !b.Format.NamesFiles() && c.Attempt > 0 {
		priority = queue.Priorities[0]
	}
	return queue.Task{Queue: b.Kind().Queue(priority), ID: fmt.Sprintf("%s%d:%d", b.taskPrefix(), c.Number, c.Attempt)}
}

// ParseTaskID returns the batch that a task belongs to, and its chunk's number and attempt.
func ParseTaskID(id string) (Ref, OpenChunk) {
	var words [4]string
	copy(words[:], strings.Split(id, ":"))
	return Ref{words[0], words[1]}, OpenChunk{Number: number(words[2]), Attempt: number(words[3])}
}

// TaskStates returns the state of each chunk's current task.
func (l *Ledger) TaskStates(ctx context.Context, b *Batch, open []OpenChunk) ([]queue.State, error) {
	tasks := make([]queue.Task, len(open))
	for i, c := range open {
		tasks[i] = b.Task(c)
	}
	return l.queue.States(ctx, tasks)
}

// Copy enqueues a chunk under a new task ID, because asynq cannot rerun an active task.
// It reports false if the chunk's data is gone.
func (l *Ledger) Copy(ctx context.Context, b *Batch, c OpenChunk) (bool, error) {
	return l.requeue(ctx, b, c, OpenChunk{Attempt: c.Attempt + 1, Stalls: c.Stalls + 1, Place: OwnQueue})
}

// Move is Copy for a shard that has not stalled, but was parked.
func (l *Ledger) Move(ctx context.Context, b *Batch, c OpenChunk, to Place) (bool, error) {
	return l.requeue(ctx, b, c, OpenChunk{Attempt: c.Attempt + 1, Stalls: c.Stalls, Place: to})
}

// Park leaves a shard without a task, unless it has been copied since it was read.
func (l *Ledger) Park(ctx context.Context, ref Ref, c OpenChunk) error {
	return l.do(ctx, parkScript, ref, c.Number, c.Attempt)
}

// HandBack lets another worker go on with a shard.
func (l *Ledger) HandBack(ctx context.Context, ref Ref, c OpenChunk) error {
	// Parked, the shard is not lost if this worker gets no further.
	if err := l.Park(ctx, ref, c); err != nil {
		return err
	}
	b, err := l.Reread(ctx, ref)
	if err == nil {
		_, err = l.Move(ctx, b, c, OwnQueue)
	}
	return err
}

// Revive makes sure that an open chunk has a task that will run, and clears its
// failure. A chunk whose data is gone is left as it is.
func (l *Ledger) Revive(ctx context.Context, b *Batch, c OpenChunk) error {
	states, err := l.TaskStates(ctx, b, []OpenChunk{c})
	if err != nil {
		return err
	}
	_, failed := b.Failures[c.Number]
	if failed && b.Format == Shared {
		if err := l.do(ctx, changedScript, b.Ref, ""); err != nil {
			return err
		}
	}
	switch state := states[0]; {
	case c.IsParked() && !failed: // the sweeper sees to it
	case state == queue.Missing && !c.IsParked(), state == queue.Waiting && failed:
		_, err = l.requeue(ctx, b, c, OpenChunk{Attempt: c.Attempt, Place: cmp.Or(c.Place, OwnQueue)})
	case state == queue.Archived, failed:
		var sent bool
		sent, err = l.requeue(ctx, b, c, OpenChunk{Attempt: c.Attempt + 1, Place: OwnQueue})
		if sent && err == nil {
			err = l.queue.Delete(b.Task(c))
		}
	}
	return err
}

// requeue is send for the rare cases, after which Redis may have lost its list of queues, and the workers may be idle.
func (l *Ledger) requeue(ctx context.Context, b *Batch, c, next OpenChunk) (sent bool, _ error) {
	l.queue.Reregister()
	defer l.queue.Ring(ctx)
	return l.send(ctx, b, c, next)
}

// send sends the task before the ledger notes it, so that a crash in between
// leaves nothing missing, and a second try finds the same ID.
func (l *Ledger) send(ctx context.Context, b *Batch, c, next OpenChunk) (sent bool, _ error) {
	payload, err := l.payload(ctx, b, c.Number)
	if err != nil || payload == nil {
		return false, err
	}
	next.Number = c.Number
	if err := l.queue.Send(ctx, b.Kind(), b.Task(next), payload); err != nil {
		return false, err
	}
	return true, l.do(ctx, requeueScript, b.Ref, c.Number, c.Attempt, next.Attempt, next.Stalls, string(next.Place))
}

// payload returns what a chunk's task carries, or nil if the chunk's data is gone or damaged.
func (l *Ledger) payload(ctx context.Context, b *Batch, chunk int) ([]byte, error) {
	end := int64(task.MaxHeader)
	if b.Format.NamesFiles() {
		end = -1
	}
	data, err := l.conn.GetRange(ctx, b.data(chunk), 0, end).Bytes()
	if err != nil && !isWrongType(err) {
		return nil, err
	}
	if b.Format.NamesFiles() && len(data) > 0 {
		return data, nil
	}
	if h, err := task.DecodeHeader(data); err == nil {
		return h.Append(nil), nil
	}
	return nil, nil
}

// FilesOf names the files of an open chunk for a person. It is empty if that has none, or they are no longer known.
func (l *Ledger) FilesOf(ctx context.Context, b *Batch, chunk int) (string, error) {
	payload, err := l.payload(ctx, b, chunk)
	if s, decodeErr := task.DecodeShard(payload); decodeErr == nil {
		return s.Describe(), nil
	}
	if w, decodeErr := task.DecodeWritten(payload); decodeErr == nil {
		return w.Describe(), nil
	}
	return "", err
}

// ErrRootsDiffer is in the cause of a failure if a worker's root is another place than the enqueuer's.
var ErrRootsDiffer = errors.New("the roots differ")

// Fail marks a chunk as failed, and reports false if it has been committed or
// copied since it was read. A later commit clears the mark.
func (l *Ledger) Fail(ctx context.Context, ref Ref, c OpenChunk, cause error) (bool, error) {
	reply, err := l.run(ctx, failScript, ref, c.Number, c.Attempt, strings.ReplaceAll(cause.Error(), "\n", "; "), errors.Is(cause, ErrRootsDiffer))
	return len(reply) > 0, err
}

// NoteOwnWorker sets the batch's HasOwnWorker.
func (l *Ledger) NoteOwnWorker(ctx context.Context, ref Ref) error {
	return l.do(ctx, setScript, ref, "own_worker", 1)
}

// WaitingChunks lists the open chunks whose tasks wait in queues that are not paused.
func (l *Ledger) WaitingChunks(ctx context.Context, b *Batch) (waiting []OpenChunk, _ error) {
	open, err := l.OpenChunks(ctx, b.Ref)
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, OpenChunk.IsParked)
	paused, _ := l.queue.Paused(ctx, b.Kind().Queues()) // the next request meets any error
	states, err := l.TaskStates(ctx, b, open)
	for i, state := range states {
		if state == queue.Waiting && !paused[b.Task(open[i]).Queue] {
			waiting = append(waiting, open[i])
		}
	}
	return waiting, err
}

// TakeTask deletes a waiting chunk's task, and returns its payload. That is nil if a worker has been quicker.
func (l *Ledger) TakeTask(ctx context.Context, b *Batch, c OpenChunk) ([]byte, error) {
	if taken, err := l.queue.Take(b.Task(c)); !taken {
		return nil, err
	}
	return l.payload(ctx, b, c.Number)
}
