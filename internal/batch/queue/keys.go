package queue

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// This file reads the keys of asynq v0.26, and never writes those of a queue in use. Its Inspector
// takes two round trips for each task, and a sweep reads thousands.

func key(queue, name string) string { return "asynq:{" + queue + "}:" + name }

// dequeuedFrom returns the queue that a script takes a task from, or "" for any other
// script. Only the dequeue script has the pending list as its first key.
func dequeuedFrom(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	queue, ok := strings.CutSuffix(keys[0], "}:pending")
	if !ok {
		return ""
	}
	return strings.TrimPrefix(queue, "asynq:{")
}

// A State is what is going to become of a task.
type State string

// The states of a task.
const (
	Missing  State = "missing"
	Pending  State = "pending"  // it waits for a worker
	Retrying State = "retry"    // it has failed, and will be pending again
	Unlisted State = "unlisted" // it says that it is pending, but its queue is empty, as after a torn write
	Active   State = "active"
	Archived State = "archived"
)

// States returns the state of each task. It is no snapshot: a task that is taken
// meanwhile may seem Unlisted.
func (c *Client) States(ctx context.Context, tasks []Task) ([]State, error) {
	pipe := c.conn.Pipeline()
	stored := make([]*redis.StringCmd, len(tasks))
	lists := map[string]*redis.IntCmd{}
	for i, t := range tasks {
		stored[i] = pipe.HGet(ctx, key(t.Queue, "t:"+t.ID), "state")
		if lists[t.Queue] == nil {
			lists[t.Queue] = pipe.Exists(ctx, key(t.Queue, "pending"), key(t.Queue, "retry"), key(t.Queue, "scheduled"))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	states := make([]State, len(tasks))
	for i, t := range tasks {
		switch state := State(stored[i].Val()); {
		case state == "":
			states[i] = Missing
		case state == Active || state == Archived:
			states[i] = state
		case lists[t.Queue].Val() == 0:
			states[i] = Unlisted
		case state == Retrying:
			states[i] = Retrying
		default:
			states[i] = Pending
		}
	}
	return states, nil
}

// Paused returns which of the queues are paused.
func (c *Client) Paused(ctx context.Context, queues []string) (map[string]bool, error) {
	return c.haveKey(ctx, queues, "paused")
}

func (c *Client) haveKey(ctx context.Context, queues []string, name string) (map[string]bool, error) {
	pipe := c.conn.Pipeline()
	counts := make([]*redis.IntCmd, len(queues))
	for i, queue := range queues {
		counts[i] = pipe.Exists(ctx, key(queue, name))
	}
	_, err := pipe.Exec(ctx)
	have := map[string]bool{}
	for i, queue := range queues {
		have[queue] = counts[i].Val() > 0
	}
	return have, err
}

// areEmpty asks with one command. It is false where that cannot tell: on a Cluster, or after an error.
func (c *Client) areEmpty(ctx context.Context, queues []string) bool {
	if c.conn.IsCluster() {
		return false
	}
	keys := make([]string, len(queues))
	for i, queue := range queues {
		keys[i] = key(queue, "pending")
	}
	n, err := c.conn.Exists(ctx, keys...).Result()
	return n == 0 && err == nil
}

// list returns the tasks of some queues that are Pending, Retrying or Archived, as far as states has those.
func (c *Client) list(ctx context.Context, queues []string, states []State) (tasks []Task, _ error) {
	pipe := c.conn.Pipeline()
	lists := map[*redis.StringSliceCmd]string{}
	for _, queue := range queues {
		for _, state := range states {
			if state == Pending {
				lists[pipe.LRange(ctx, key(queue, string(state)), 0, -1)] = queue
			} else {
				lists[pipe.ZRange(ctx, key(queue, string(state)), 0, -1)] = queue
			}
		}
	}
	_, err := pipe.Exec(ctx)
	for ids, queue := range lists {
		for _, id := range ids.Val() {
			tasks = append(tasks, Task{queue, id})
		}
	}
	return tasks, err
}

// deleteActive deletes the tasks that dead workers have left in a queue. Only a worker of that queue could make
// asynq give them up, and it does not delete a queue that has any.
func (c *Client) deleteActive(ctx context.Context, queue string) error {
	ids, err := c.conn.LRange(ctx, key(queue, "active"), 0, -1).Result()
	if err != nil || len(ids) == 0 {
		return err
	}
	keys := []string{key(queue, "active")}
	for _, id := range ids {
		keys = append(keys, key(queue, "t:"+id))
	}
	return c.conn.Del(ctx, keys...).Err()
}
