package worker

import (
	"fmt"
	"time"

	"github.com/snakeq/snakeq/internal/shard"
)

const (
	// A read that brings nothing is reported after slowReadBeats, and given up after stuckReadBeats.
	slowReadBeats, stuckReadBeats = 15, 600
	// stopBeats is how long a shard may go on once its worker is stopping.
	stopBeats = 2
)

// A readWatch takes the place of a timeout, which a shard that makes progress must not have.
type readWatch struct {
	*shardTask
	reader                   *shard.Reader
	reads                    int64
	idleBeats, stoppingBeats int
}

func (w *readWatch) beat() error {
	if w.isStopping() {
		w.stoppingBeats++
	}
	w.idleBeats++
	if reads := w.reader.Reads(); reads != w.reads {
		w.reads, w.idleBeats = reads, 0
	}
	silence := time.Duration(w.idleBeats) * w.conn.Timings.Beat
	switch {
	case w.stoppingBeats >= stopBeats:
		return errStopping
	case w.idleBeats == slowReadBeats:
		w.conn.Log.Warn("waiting for a file that delivers nothing", "batch", w.Batch, "files", w.Describe(), "for", silence)
	case w.idleBeats >= stuckReadBeats:
		return fmt.Errorf("%s delivered nothing for %v", w.Describe(), silence)
	}
	return nil
}
