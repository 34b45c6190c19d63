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

// A brake paces asynq's dequeue loop, which knows only one interval, and which
// repeats a failed dequeue at once.
type brake struct{ busyUntil atomic.Int64 }

func newBrake() *brake {
	b := &brake{}
	b.stayBusy()
	return b
}

func (b *brake) stayBusy() { b.busyUntil.Store(time.Now().Add(200 * time.Millisecond).UnixNano()) }

func (*brake) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*brake) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (b *brake) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		var pause time.Duration
		switch queue := store.DequeuedFrom(cmd); {
		case queue == "" || redis.HasErrorPrefix(err, "NOSCRIPT"):
		case err == nil:
			b.stayBusy()
		case !errors.Is(err, redis.Nil):
			pause = 500 * time.Millisecond
		case queue == store.Queue(store.Priorities[len(store.Priorities)-1]) && time.Now().UnixNano() > b.busyUntil.Load():
			pause = idlePoll - busyPoll // the last queue is empty too
		}
		time.Sleep(pause)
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
