package queue

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// This file reads the keys of asynq v0.26, and never writes them. Its Inspector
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
	Waiting  State = "waiting"  // asynq is going to run it
	Unlisted State = "unlisted" // it says that it waits, but its queue is empty, as after a torn write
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
		default:
			states[i] = Waiting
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

func (c *Client) archivedIDs(ctx context.Context, queue string) ([]string, error) {
	return c.conn.ZRange(ctx, key(queue, "archived"), 0, -1).Result()
}

func (c *Client) pendingIDs(ctx context.Context, queue string) ([]string, error) {
	return c.conn.LRange(ctx, key(queue, "pending"), 0, -1).Result()
}
