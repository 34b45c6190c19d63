// Package queue is snakeq's use of asynq: it sends tasks, tells their state, and
// serves them. Tasks are written only through asynq's public API. keys.go has all
// that is known here of asynq's own keys.
package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// Priorities lists the priorities, highest first.
var Priorities = []string{"high", "normal", "low"}

// A Kind is a type of task, with a queue of its own for each priority.
type Kind struct {
	taskType string
	prefix   string
	timeout  time.Duration
}

var (
	// Chunks are tasks whose grids lie in Redis.
	Chunks = Kind{taskType: "snakeq:chunk", prefix: "snakeq-", timeout: 10 * time.Minute}
	// Shards are tasks that name files. The first release does not know their queues. One may
	// take any time, so its worker watches that it makes progress.
	Shards = Kind{taskType: "snakeq:shard", prefix: "snakeq-shared-", timeout: 365 * 24 * time.Hour}
	// Written are like Shards, but their worker also writes files. The first two releases do not know their queues.
	Written = Kind{taskType: "snakeq:written", prefix: "snakeq-written-", timeout: Shards.timeout}
)

// AllQueues returns those of every kind.
func AllQueues() []string { return slices.Concat(Chunks.Queues(), Shards.Queues(), Written.Queues()) }

// Queue returns the name of a priority's queue.
func (k Kind) Queue(priority string) string { return k.prefix + priority }

// Queues returns the names of the kind's queues, highest priority first.
func (k Kind) Queues() []string {
	names := make([]string, len(Priorities))
	for i, priority := range Priorities {
		names[i] = k.Queue(priority)
	}
	return names
}

// A Task names one task.
type Task struct{ Queue, ID string }

const maxRetries = 3

// A Client is safe for concurrent use.
type Client struct {
	conn      *redisconn.Conn
	inspector *asynq.Inspector
	sender    atomic.Pointer[asynq.Client]
}

// New returns a client that shares conn.
func New(conn *redisconn.Conn) *Client {
	c := &Client{conn: conn, inspector: asynq.NewInspectorFromRedisClient(conn.UniversalClient)}
	c.Reregister()
	return c
}

// Reregister makes the next Send list its queue for asynqmon again. An asynq client
// does that only once, which a FLUSHALL or a lost write undoes.
func (c *Client) Reregister() {
	c.sender.Store(asynq.NewClientFromRedisClient(c.conn.UniversalClient))
}

// Send enqueues a task, unless it exists. Idle workers take it sooner after a Ring.
func (c *Client) Send(ctx context.Context, kind Kind, t Task, payload []byte) error {
	_, err := c.sender.Load().EnqueueContext(ctx, asynq.NewTask(kind.taskType, payload),
		asynq.Queue(t.Queue), asynq.TaskID(t.ID), asynq.MaxRetry(maxRetries), asynq.Timeout(kind.timeout))
	if errors.Is(err, asynq.ErrTaskIDConflict) {
		return nil
	}
	return redisconn.Retype(err)
}

// LastError returns why a task last failed, if it is known.
func (c *Client) LastError(t Task) string {
	info, err := c.inspector.GetTaskInfo(t.Queue, t.ID)
	if err != nil {
		return ""
	}
	return info.LastErr
}

// Delete deletes a task, unless it is active: asynq refuses that, and such a task finds nothing to do.
func (c *Client) Delete(t Task) error {
	_, err := c.Take(t)
	return err
}

// Take is Delete, and reports whether the task is now out of every worker's reach.
func (c *Client) Take(t Task) (bool, error) {
	err := c.inspector.DeleteTask(t.Queue, t.ID)
	if err == nil || errors.Is(err, asynq.ErrTaskNotFound) || errors.Is(err, asynq.ErrQueueNotFound) {
		return true, nil
	}
	// asynq has no types for these. A write that Redis lost can leave a task outside the list that its state names.
	if text := err.Error(); strings.Contains(text, "active state") || strings.Contains(text, "task is not found in") {
		return false, nil
	}
	return false, redisconn.Retype(err)
}

// DeleteArchived deletes the archived tasks whose IDs begin with prefix.
func (c *Client) DeleteArchived(ctx context.Context, kind Kind, prefix string) error {
	return c.deleteListed(ctx, kind, prefix, c.archivedIDs)
}

// DeletePending deletes the tasks whose IDs begin with prefix, and that wait for a worker.
func (c *Client) DeletePending(ctx context.Context, kind Kind, prefix string) error {
	return c.deleteListed(ctx, kind, prefix, c.pendingIDs)
}

func (c *Client) deleteListed(ctx context.Context, kind Kind, prefix string, list func(context.Context, string) ([]string, error)) error {
	for _, queue := range kind.Queues() {
		ids, err := list(ctx, queue)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if !strings.HasPrefix(id, prefix) {
				continue
			}
			if err := c.Delete(Task{queue, id}); err != nil {
				return err
			}
		}
	}
	return nil
}
