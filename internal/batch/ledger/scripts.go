package ledger

import (
	"context"
	"embed"
	"maps"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

//go:embed lua
var sources embed.FS

var (
	createScript    = redisconn.NewScript(sources, "create")
	heartbeatScript = batchScript("heartbeat")
	sealScript      = batchScript("seal")
	windowScript    = batchScript("window")
	noteScript      = batchScript("note")
	drainScript     = batchScript("drain")
	cancelScript    = batchScript("cancel")
	removeScript    = batchScript("remove")

	admitScript   = batchScript("tasks", "admit")
	dueScript     = batchScript("tasks", "due")
	sentScript    = batchScript("tasks", "sent")
	takeScript    = batchScript("tasks", "take")
	releaseScript = batchScript("tasks", "release")
	declineScript = batchScript("tasks", "decline")
	failScript    = batchScript("tasks", "fail")
	commitScript  = batchScript("tasks", "commit")
	changedScript = batchScript("tasks", "changed")
	repairScript  = batchScript("tasks", "repair")
)

// batchScript makes a script that runs on one generation of one batch, as lua/batch.lua describes.
func batchScript(names ...string) redisconn.Script {
	return redisconn.NewScript(sources, append([]string{"batch"}, names...)...)
}

var refusals = map[string]error{"unknown": ErrUnknown, "cancelled": ErrCancelled, "mismatch": ErrMismatch, "lost": ErrLostWrite}

// ScriptKeys are those of a script on the batch. They end with one that never exists. A Cluster then refuses the
// whole script while it moves the batch's slot, and does not stop it halfway, at the first key that has already gone.
func (r Ref) ScriptKeys() []string {
	keys := []string{r.Record()}
	for _, part := range []string{"open", "waiting", "sent", "digests", "rows", "invalid", "none"} {
		keys = append(keys, r.Key(part))
	}
	return keys
}

// withGeneration returns a copy of args, with the argument that every batchScript takes.
func (r Ref) withGeneration(args redisconn.Args) redisconn.Args {
	all := redisconn.Args{"generation": r.Generation}
	maps.Copy(all, args)
	return all
}

// run returns the results of a batchScript, or its refusal.
func (l *Ledger) run(ctx context.Context, script redisconn.Script, ref Ref, args redisconn.Args) ([]string, error) {
	return results(script().Run(ctx, l.conn, ref.ScriptKeys(), ref.withGeneration(args)))
}

func results(cmd *redis.Cmd) ([]string, error) {
	reply, err := cmd.StringSlice()
	if err != nil {
		return nil, err
	}
	return reply[1:], refusals[reply[0]]
}

// do is run for a script without results.
func (l *Ledger) do(ctx context.Context, script redisconn.Script, ref Ref, args redisconn.Args) error {
	_, err := l.run(ctx, script, ref, args)
	return err
}

// hmget makes that command with a reply of strings, where a field that is absent is empty. go-redis's own gives interfaces.
func hmget(ctx context.Context, key string, fields ...string) *redis.StringSliceCmd {
	words := []any{"hmget", key}
	for _, field := range fields {
		words = append(words, field)
	}
	return redis.NewStringSliceCmd(ctx, words...)
}

// askFields adds an hmget to a pipeline.
func askFields(ctx context.Context, pipe redis.Pipeliner, key string, fields ...string) *redis.StringSliceCmd {
	cmd := hmget(ctx, key, fields...)
	_ = pipe.Process(ctx, cmd) // this only queues it
	return cmd
}
