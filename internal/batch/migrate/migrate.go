// Package migrate brings the batches of formats 1 to 3 to format 4. No other package knows those formats.
//
// A batch is changed in place, in small steps. Each can be repeated, by several processes at once, keeps the
// expiries, and is taken by a full Redis too. The first step locks the older releases out, and the last lets this one in.
package migrate

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

//go:embed lua
var sources embed.FS

var (
	beginScript  = redisconn.NewScript(sources, "batch", "begin")
	rowsScript   = redisconn.NewScript(sources, "batch", "rows")
	finishScript = redisconn.NewScript(sources, "batch", "finish")
	listScript   = redisconn.NewScript(sources, "list")
)

// oldSets list the batches of each format.
var oldSets = []string{
	"snakeq:v1:batches", "snakeq:v2:batches", "snakeq:v3:batches",
	"snakeq:v1:unfinished", "snakeq:v2:unfinished", "snakeq:v3:unfinished",
}

// A Migration is safe for concurrent use.
type Migration struct {
	conn   *redisconn.Conn
	ledger *ledger.Ledger
}

// New returns the migration of conn's Redis.
func New(conn *redisconn.Conn) *Migration { return &Migration{conn, ledger.New(conn)} }

// All migrates the batches that the older releases have listed. If there are none, that takes one round trip.
func (m *Migration) All(ctx context.Context) error {
	pipe := m.conn.Pipeline()
	lists := make([]*redis.StringSliceCmd, len(oldSets))
	for i, key := range oldSets {
		lists[i] = pipe.SMembers(ctx, key)
	}
	if _, err := pipe.Exec(ctx); redisconn.IsDenied(err) {
		return nil // this user may read no batch, but perhaps the cache
	} else if err != nil {
		return err
	}
	var members []string
	for _, list := range lists {
		members = append(members, list.Val()...)
	}
	if len(members) == 0 {
		return nil
	}
	slices.Sort(members)
	members = slices.Compact(members)
	if err := m.migrate(ctx, members); err != nil {
		return err
	}
	return m.explain(ctx, m.cleanUp(ctx, members))
}

// Batch migrates one batch, if it has an older format. A crash or a failover can have kept it out of the sets.
func (m *Migration) Batch(ctx context.Context, name string) error {
	record, err := m.conn.HGetAll(ctx, ledger.Ref{Name: name}.Record()).Result()
	generation := cmp.Or(record["generation"], record["old_generation"])
	if redisconn.IsWrongType(err) || !isOld(record["version"]) || generation == "" {
		return nil // the ledger says what is wrong with it
	}
	return m.migrate(ctx, []string{ledger.Ref{Name: name, Generation: generation}.Member()})
}

// isOld also holds while a batch is being migrated, when its version is such as "2>4".
func isOld(version string) bool {
	return slices.Contains([]string{"1", "2", "3"}, strings.TrimSuffix(version, ">4"))
}

func (m *Migration) migrate(ctx context.Context, members []string) error {
	if err := m.refuseOldProcesses(ctx, members); err != nil {
		return err
	}
	progress := timing.ThrottleFromNow(m.conn.Timings.Beat)
	for i, member := range members {
		say := func() {
			progress.Do(func() {
				m.conn.Log.Info(fmt.Sprintf("upgrading the batches of an earlier release: %d of %d are done", i, len(members)))
			})
		}
		ref := ledger.ParseRef(member)
		// A batch with a damaged key is listed as it is, so that it can be seen and removed.
		err := m.convert(ctx, ref, say)
		if err == nil || redisconn.IsWrongType(err) {
			err = m.list(ctx, ref)
		}
		if err != nil {
			return m.explain(ctx, fmt.Errorf("batch %q: %w", ref.Name, err))
		}
	}
	return nil
}

// explain adds what a user who may only read can do.
func (m *Migration) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	refusal := m.conn.ProbeWrite(ctx)
	if redisconn.IsAway(err) || refusal == nil || redisconn.IsFull(refusal) {
		return fmt.Errorf("cannot upgrade the batches of an earlier release: %w", err)
	}
	err = fmt.Errorf("cannot upgrade the batches of an earlier release, since Redis takes no write: %s", refusal.Error())
	return fault.Advise(fault.Mark(err, redisconn.ErrRefused), `run "snakeq status" once on the master, as a user who may write`)
}

// list puts a batch in the sets of format 4. Its open tasks are all waiting, so the next sweep sends them.
func (m *Migration) list(ctx context.Context, ref ledger.Ref) error {
	batches, err := m.ledger.Read(ctx, []ledger.Ref{ref})
	if err != nil || batches[0] == nil {
		return err
	}
	sets := batches[0].Sets()
	if batches[0].Ended() {
		sets = sets[:1]
	}
	for _, key := range sets {
		if err := listScript().Run(ctx, m.conn, []string{key}, redisconn.Args{"member": ref.Member()}).Err(); err != nil {
			return err
		}
	}
	return nil
}

// cleanUp deletes the old queues. The batches leave the old sets last, so a process that is killed leaves the rest to the next.
func (m *Migration) cleanUp(ctx context.Context, members []string) error {
	queues := queue.New(m.conn)
	for _, prefix := range []string{"snakeq-", "snakeq-shared-", "snakeq-written-"} {
		for _, priority := range []string{"high", "normal", "low"} {
			if err := queues.DeleteQueue(ctx, prefix+priority); err != nil {
				return err
			}
		}
	}
	pipe := m.conn.Pipeline()
	pipe.Del(ctx, oldWorkers)
	for _, key := range oldSets {
		pipe.SRem(ctx, key, members)
	}
	_, err := pipe.Exec(ctx)
	return err
}
