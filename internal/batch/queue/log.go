package queue

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// asynqLog passes on one of asynq's complaints a minute, and the rest at debug
// level: in an outage, each of its loops repeats what has already been said.
type asynqLog struct {
	log        *slog.Logger
	complaints rate.Sometimes
}

func newAsynqLog(log *slog.Logger) *asynqLog {
	return &asynqLog{log: log, complaints: rate.Sometimes{Interval: time.Minute}}
}

func (l *asynqLog) Warn(args ...any) {
	level := slog.LevelDebug
	l.complaints.Do(func() { level = slog.LevelWarn })
	l.log.Log(context.Background(), level, "asynq: "+fmt.Sprint(args...))
}

func (l *asynqLog) Debug(args ...any) { l.log.Debug("asynq: " + fmt.Sprint(args...)) }
func (l *asynqLog) Info(args ...any)  { l.Debug(args...) }
func (l *asynqLog) Error(args ...any) { l.Warn(args...) }
func (l *asynqLog) Fatal(args ...any) { l.Warn(args...) }
