package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/store"
)

// A brake delays failed commands, because asynq repeats a failed dequeue at once.
type brake struct{}

func (brake) DialHook(next redis.DialHook) redis.DialHook { return next }

func (brake) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (brake) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if err != nil && cmd.Name() == "evalsha" && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			_ = store.Sleep(ctx, 250*time.Millisecond) // err is the one to report
		}
		return err
	}
}

// asynqLog passes on one of asynq's complaints a minute, and the rest at debug
// level: in an outage, each of its loops repeats what the store has already said.
type asynqLog struct {
	log  *slog.Logger
	next atomic.Int64
}

func (l *asynqLog) Warn(args ...any) {
	level := slog.LevelDebug
	if next, now := l.next.Load(), time.Now().Unix(); now >= next && l.next.CompareAndSwap(next, now+60) {
		level = slog.LevelWarn
	}
	l.log.Log(context.Background(), level, "asynq: "+fmt.Sprint(args...))
}

func (l *asynqLog) Debug(args ...any) { l.log.Debug("asynq: " + fmt.Sprint(args...)) }
func (l *asynqLog) Info(args ...any)  { l.Debug(args...) }
func (l *asynqLog) Error(args ...any) { l.Warn(args...) }
func (l *asynqLog) Fatal(args ...any) { l.Warn(args...) }
