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
	"github.com/snakeq/snakeq/internal/batch/task"
)

// Priorities lists the priorities, highest first.
var Priorities = []string{"high", "normal", "low"}

// Rank is lower for a higher priority.
func Rank(priority string) int { return slices.Index(Priorities, priority) }

// Name returns the queue of a kind of task, for a priority.
func Name(kind task.Kind, priority string) string { return "snakeq-" + string(kind) + "-" + priority }

// Names returns the queues of some kinds.
func Names(kinds ...task.Kind) (names []string) {
	for _, kind := range kinds {
		for _, priority := range Priorities {
			names = append(names, Name(kind, priority))
		}
	}
	return names
}

// A Task names one in its queue.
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
func (c *Client) Send(ctx context.Context, kind task.Kind, t Task, payload []byte) error {
	timeout := 10 * time.Minute
	if kind.NamesFiles() {
		timeout = 365 * 24 * time.Hour // its worker watches that it makes progress
	}
	_, err := c.sender.Load().EnqueueContext(ctx, asynq.NewTask("snakeq:"+string(kind), payload),
		asynq.Queue(t.Queue), asynq.TaskID(t.ID), asynq.MaxRetry(maxRetries), asynq.Timeout(timeout))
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
	err := c.inspector.DeleteTask(t.Queue, t.ID)
	if err == nil || errors.Is(err, asynq.ErrTaskNotFound) || errors.Is(err, asynq.ErrQueueNotFound) {
		return nil
	}
	// asynq has no types for these. A write that Redis lost can leave a task outside the list that its state names.
	if text := err.Error(); strings.Contains(text, "active state") || strings.Contains(text, "task is not found in") {
		return nil
	}
	return redisconn.Retype(err)
}

// DeleteAll deletes the tasks of a kind whose IDs begin with prefix, and that are in one of some states.
func (c *Client) DeleteAll(ctx context.Context, kind task.Kind, prefix string, states ...State) error {
	tasks, err := c.list(ctx, Names(kind), states)
	for _, t := range tasks {
		if err == nil && strings.HasPrefix(t.ID, prefix) {
			err = c.Delete(t)
		}
	}
	return err
}

// DeleteQueue deletes a queue that no worker serves any more, with all its tasks.
func (c *Client) DeleteQueue(ctx context.Context, name string) error {
	if err := c.deleteActive(ctx, name); err != nil {
		return err
	}
	if err := c.inspector.DeleteQueue(name, true); !errors.Is(err, asynq.ErrQueueNotFound) {
		return redisconn.Retype(err)
	}
	return nil
}
