package redisconn

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// A hook sees every command of a Conn, asynq's too.
type hook struct{ conn *Conn }

func (h hook) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		socket, err := next(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return h.conn.sockets.track(socket, addr), nil
	}
}

func (h hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		start := time.Now()
		err := next(ctx, cmd)
		if err == nil || errors.Is(err, redis.Nil) {
			h.conn.link.record(start, time.Since(start))
			return err
		}
		return h.failed(ctx, err)
	}
}

func (h hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if err == nil {
			return nil
		}
		// Neither an aborted transaction nor a missing value says why the pipeline failed.
		for _, cmd := range cmds {
			own := cmd.Err()
			if own != nil && !errors.Is(own, redis.Nil) && !redis.IsExecAbortError(own) {
				return h.failed(ctx, own)
			}
		}
		return h.failed(ctx, err)
	}
}

func (h hook) failed(ctx context.Context, err error) error {
	if replies(err, "unknown command") && h.conn.isSentinel(ctx) {
		return &refusal{sentinelCause, err}
	}
	// After a failover behind one host name, only a new connection reaches the new master.
	if replies(err, readOnlyWord) {
		h.conn.sockets.closeAll()
	}
	if mentions(err, allSentinelsWords) { // go-redis has no type for this
		err = fault.Mark(err, errAway)
	}
	if ctx.Err() == nil && IsAway(err) {
		return fault.Mark(err, ErrUnavailable)
	}
	return explain(err)
}
