package ledger

import (
	"context"
	"embed"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

//go:embed lua
var sources embed.FS

var (
	createScript     = lazily("create")
	heartbeatScript  = batchScript("heartbeat")
	admitScript      = batchScript("shards", "admit")
	sealScript       = batchScript("seal")
	commitScript     = batchScript("commit")
	drainScript      = batchScript("drain")
	pageScript       = batchScript("shards", "page")
	drainPagesScript = batchScript("shards", "drainpages")
	changedScript    = batchScript("shards", "changed")
	fenceScript      = batchScript("fence")
	setScript        = batchScript("set")
	noteScript       = batchScript("note")
	parkScript       = batchScript("park")
	requeueScript    = batchScript("requeue")
	failScript       = batchScript("fail")
	repairScript     = batchScript("repair")
	cancelScript     = batchScript("cancel")
	removeScript     = batchScript("remove")
)

// A script is put together when it is first used, which spares every other command the time.
type script func() *redis.Script

func lazily(names ...string) script {
	return sync.OnceValue(func() *redis.Script {
		var parts []string
		for _, name := range names {
			text, err := sources.ReadFile("lua/" + name + ".lua")
			if err != nil {
				panic(err) // the files are built in
			}
			parts = append(parts, string(text))
		}
		return redisconn.NewScript(parts...)
	})
}

// batchScript makes a script that runs on one generation of one batch, as lua/batch.lua describes.
func batchScript(names ...string) script { return lazily(append([]string{"batch"}, names...)...) }

var refusals = map[string]error{"unknown": ErrUnknown, "cancelled": ErrCancelled, "mismatch": ErrMismatch, "lost": ErrLostWrite}

// scriptKeys end with one that never exists. A Cluster then refuses the whole script while it moves
// the batch's slot, and does not stop it halfway, at the first key that has already gone.
func (r Ref) scriptKeys() []string {
	return []string{r.meta(), r.key("open"), r.key("digests"), r.key("rows"), r.key("invalid"), r.key("none")}
}

// run returns the results of a batchScript, or its refusal.
func (l *Ledger) run(ctx context.Context, s script, ref Ref, args ...any) ([]string, error) {
	return results(s().Run(ctx, l.conn, ref.scriptKeys(), append([]any{ref.Generation}, args...)...))
}

func results(cmd *redis.Cmd) ([]string, error) {
	reply, err := cmd.StringSlice()
	if err != nil {
		return nil, err
	}
	return reply[1:], refusals[reply[0]]
}

// do is run for a script without results.
func (l *Ledger) do(ctx context.Context, s script, ref Ref, args ...any) error {
	_, err := l.run(ctx, s, ref, args...)
	return err
}
