package queue

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// asynqLog passes on one of asynq's complaints a minute, and the rest at debug
// level: in an outage, each of its loops repeats what has already been said.
type asynqLog struct {
	log  *slog.Logger
	next atomic.Int64 // when the next complaint may pass, in Unix seconds
}

func (l *asynqLog) Warn(args ...any) {
	level := slog.LevelDebug
	next, now := l.next.Load(), time.Now().Unix()
	if now >= next && l.next.CompareAndSwap(next, now+60) {
		level = slog.LevelWarn
	}
	l.log.Log(context.Background(), level, "asynq: "+fmt.Sprint(args...))
}

func (l *asynqLog) Debug(args ...any) { l.log.Debug("asynq: " + fmt.Sprint(args...)) }
func (l *asynqLog) Info(args ...any)  { l.Debug(args...) }
func (l *asynqLog) Error(args ...any) { l.Warn(args...) }
func (l *asynqLog) Fatal(args ...any) { l.Warn(args...) }
