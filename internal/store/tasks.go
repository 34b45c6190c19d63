package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/task"
)

// Priorities lists the priorities, highest first.
var Priorities = []string{"high", "normal", "low"}

// Queue returns the asynq queue of a priority.
func Queue(priority string) string { return "snakeq-" + priority }

// An OpenChunk is admitted but not committed.
type OpenChunk struct {
	Number   int
	Attempt  int // which copy of its task is the current one
	Stalls   int // how many copies were made since a user last stepped in
	Admitted time.Time
}

func parseOpen(chunk int, entry string) OpenChunk {
	var n [4]int64
	for i := range n {
		var word string
		word, entry, _ = strings.Cut(entry, " ")
		n[i] = number(word)
	}
	return OpenChunk{chunk, int(n[0]), int(n[1]), time.UnixMilli(n[3])}
}

// OpenChunks lists a batch's open chunks in order.
func (s *Store) OpenChunks(ctx context.Context, ref Ref) ([]OpenChunk, error) {
	entries, err := s.rdb.HGetAll(ctx, ref.key("open")).Result()
	open := make([]OpenChunk, 0, len(entries))
	for chunk, entry := range entries {
		open = append(open, parseOpen(int(number(chunk)), entry))
	}
	slices.SortFunc(open, func(a, b OpenChunk) int { return a.Number - b.Number })
	return open, err
}

// Task returns the queue and ID of a chunk's current task. Copies go first in
// line, since the rows after theirs are waiting.
func (b *Batch) Task(c OpenChunk) (queue, id string) {
	queue = Queue(b.Priority)
	if c.Attempt > 0 {
		queue = Queue(Priorities[0])
	}
	return queue, fmt.Sprintf("%s:%s:%d:%d", b.Name, b.Generation, c.Number, c.Attempt)
}

// Data reads the chunk that a task names into buf. It returns nil if the chunk is
// committed, or its batch cancelled or gone.
func (s *Store) Data(ctx context.Context, h task.Header, buf *[]byte) ([]byte, error) {
	*buf = slices.Grow((*buf)[:0], h.Size+task.MaxHeader)
	cmd := s.rdb.GetToBuffer(ctx, Ref{h.Batch, h.Generation}.chunk(h.Number), (*buf)[:cap(*buf)])
	if err := cmd.Err(); errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil && mentions(err, "too small") {
		return nil, refusal("the stored chunk is larger than its task says")
	}
	return cmd.Bytes(), cmd.Err()
}

// Send enqueues a chunk's current task, unless it exists.
func (s *Store) Send(ctx context.Context, b *Batch, c OpenChunk, h task.Header) error {
	queue, id := b.Task(c)
	_, err := s.sender.Load().EnqueueContext(ctx, asynq.NewTask(task.Type, h.Append(nil)),
		asynq.Queue(queue), asynq.TaskID(id), asynq.MaxRetry(3), asynq.Timeout(10*time.Minute))
	if errors.Is(err, asynq.ErrTaskIDConflict) {
		return nil
	}
	return err
}

// The states of a task that matter here. Any other means that asynq will run it.
const (
	TaskMissing  = ""
	TaskActive   = "active"
	TaskArchived = "archived"
)

// asynqKey names one of asynq's own keys. Two are read, and none is ever written:
// the Inspector would take two round trips for each task, and a sweep reads thousands.
func asynqKey(queue, name string) string { return "asynq:{" + queue + "}:" + name }

// DequeuedFrom returns the queue that cmd takes a task from, or "" for any other command.
func DequeuedFrom(cmd redis.Cmder) string {
	if args := cmd.Args(); cmd.Name() == "evalsha" && len(args) > 3 {
		key, _ := args[3].(string) // only the dequeue script has this as its first key
		if queue, ok := strings.CutSuffix(key, "}:pending"); ok {
			return strings.TrimPrefix(queue, "asynq:{")
		}
	}
	return ""
}

// TaskStates returns the state of each chunk's current task.
func (s *Store) TaskStates(ctx context.Context, b *Batch, open []OpenChunk) ([]string, error) {
	pipe := s.rdb.Pipeline()
	cmds := make([]*redis.StringCmd, len(open))
	for i, c := range open {
		queue, id := b.Task(c)
		cmds[i] = pipe.HGet(ctx, asynqKey(queue, "t:"+id), "state")
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	states := make([]string, len(open))
	for i, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return nil, err
		}
		states[i] = cmd.Val()
	}
	return states, nil
}

// LastError returns why a chunk's current task last failed, if it is known.
func (s *Store) LastError(b *Batch, c OpenChunk) string {
	if info, err := s.inspector.GetTaskInfo(b.Task(c)); err == nil {
		return info.LastErr
	}
	return ""
}

// deleteTask leaves an active task, which asynq will not delete. It will find no data.
func (s *Store) deleteTask(queue, id string) error {
	err := s.inspector.DeleteTask(queue, id)
	if err == nil || errors.Is(err, asynq.ErrTaskNotFound) || errors.Is(err, asynq.ErrQueueNotFound) || mentions(err, "active state") {
		return nil
	}
	return err
}
