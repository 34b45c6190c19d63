package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// oldWorkers has "<last beat, in ms> <JSON>" for each worker of an older release.
const oldWorkers = "snakeq:v1:{workers}"

// refuseOldProcesses names the workers and enqueuers of older releases that are alive. They would lose their work.
func (m *Migration) refuseOldProcesses(ctx context.Context, members []string) error {
	alive, err := m.liveWorkers(ctx)
	if err != nil {
		return err
	}
	const perRead = 500
	for some := range slices.Chunk(members, perRead) {
		enqueuers, err := m.liveEnqueuers(ctx, some)
		if err != nil {
			return err
		}
		alive = append(alive, enqueuers...)
	}
	if len(alive) == 0 {
		return nil
	}
	const maxNamed = 10
	if len(alive) > maxNamed {
		alive = append(alive[:maxNamed], fmt.Sprintf("and %d more", len(alive)-maxNamed))
	}
	err = fmt.Errorf("cannot upgrade the batches of an earlier release while its processes run: %s", strings.Join(alive, ", "))
	return fault.Advise(fault.Mark(err, redisconn.ErrRefused),
		fmt.Sprintf("stop them, and try again; one that is killed counts as running for up to %v", m.conn.Timings.Silence))
}

func (m *Migration) liveWorkers(ctx context.Context) (alive []string, _ error) {
	pipe := m.conn.Pipeline()
	entries, clock := pipe.HVals(ctx, oldWorkers), m.conn.AskTime(ctx, pipe, oldWorkers)
	_, err := pipe.Exec(ctx)
	now, clockErr := clock()
	for _, entry := range entries.Val() {
		var worker struct {
			Host string
			PID  int
		}
		beat, data, _ := strings.Cut(entry, " ")
		if isWithin(beat, now, m.conn.Timings.WorkerLife) && json.Unmarshal([]byte(data), &worker) == nil {
			alive = append(alive, fmt.Sprintf("the worker with PID %d on %.64q", worker.PID, worker.Host))
		}
	}
	slices.Sort(alive)
	return alive, cmp.Or(err, clockErr)
}

func (m *Migration) liveEnqueuers(ctx context.Context, members []string) (alive []string, _ error) {
	pipe := m.conn.Pipeline()
	records, clocks := make([]*redis.MapStringStringCmd, len(members)), make([]redisconn.Clock, len(members))
	for i, member := range members {
		key := ledger.ParseRef(member).Record()
		records[i], clocks[i] = pipe.HGetAll(ctx, key), m.conn.AskTime(ctx, pipe, key)
	}
	if _, err := pipe.Exec(ctx); err != nil && !redisconn.IsWrongType(err) {
		return nil, err
	}
	for i, member := range members {
		now, err := clocks[i]()
		if err != nil {
			return nil, err
		}
		if m.hasEnqueuer(records[i].Val(), now) {
			alive = append(alive, fmt.Sprintf("the command that submits the batch %q", ledger.ParseRef(member).Name))
		}
	}
	return alive, nil
}

func (m *Migration) hasEnqueuer(record map[string]string, now time.Time) bool {
	if record["generation"] == "" || record["sealed"] != "" || record["cancelled"] != "" {
		return false
	}
	for field, beat := range record {
		if strings.HasPrefix(field, "beat:") && isWithin(beat, now, m.conn.Timings.Silence) {
			return true
		}
	}
	return false
}

func isWithin(millis string, now time.Time, life time.Duration) bool {
	return now.Sub(time.UnixMilli(redisconn.Number(millis))) < life
}
