package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/timing"
)

const (
	// A read that brings nothing is reported after slowReadBeats, and given up after stuckReadBeats.
	slowReadBeats, stuckReadBeats = 15, 600
	// stopBeats is how long a shard may go on once its worker is stopping.
	stopBeats = 2
)

// watch takes the place of a timeout, which a shard that makes progress must not have. It returns why the try is to end.
func (t *shardTask) watch(ctx context.Context, source *pipeline.ShardSource) error {
	beat := t.conn.Timings.Beat
	var activity int64
	var idleBeats, stoppingBeats int
	for timing.Sleep(ctx, beat) == nil {
		if t.isStopping() {
			stoppingBeats++
		}
		idleBeats++
		if now := source.Activity(); now != activity {
			activity, idleBeats = now, 0
		}
		switch silence := time.Duration(idleBeats) * beat; {
		case stoppingBeats >= stopBeats:
			return errStopping
		case idleBeats == slowReadBeats:
			t.conn.Log.Warn("waiting for a file that delivers nothing", "batch", t.Batch, "files", t.Describe(), "for", silence)
		case idleBeats >= stuckReadBeats:
			return fmt.Errorf("%s delivered nothing for %v", t.Describe(), silence)
		}
	}
	return ctx.Err()
}
