package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

var errOversize = errors.New("the stored chunk is damaged: it is larger than its task says")

// Data reads the chunk that a task names into buf. It returns nil if the chunk is
// committed, or its batch cancelled or gone.
func (l *Ledger) Data(ctx context.Context, h task.Header, buf *[]byte) ([]byte, error) {
	*buf = slices.Grow((*buf)[:0], h.Size+task.MaxHeader)
	cmd := l.conn.GetToBuffer(ctx, Ref{h.Batch, h.Generation}.data(h.Number), (*buf)[:cap(*buf)])
	switch err := cmd.Err(); {
	case errors.Is(err, redis.Nil):
		return nil, nil
	case err != nil && strings.Contains(err.Error(), "too small"):
		return nil, errOversize
	}
	return cmd.Bytes(), cmd.Err()
}

// Commit stores a chunk's rows and moves the counters, exactly once. It reports
// whether this call did. A batch that is gone or cancelled takes nothing.
func (l *Ledger) Commit(ctx context.Context, h task.Header, rows []byte, t *record.Counts) (bool, error) {
	return l.commit(ctx, Ref{h.Batch, h.Generation}, h.Number, h.Digest, rows, t.Invalid > 0, countersOf(t).String())
}

// CommitWritten is Commit for a task whose files are done. Their counts take the place of the rows, for a repair.
func (l *Ledger) CommitWritten(ctx context.Context, s *task.Shard, t *record.Counts) (bool, error) {
	counts := countersOfFiles(t).String()
	return l.commit(ctx, Ref{s.Batch, s.Generation}, s.Number, s.Digest, counts, false, counts)
}

func (l *Ledger) commit(ctx context.Context, ref Ref, args ...any) (bool, error) {
	reply, err := l.run(ctx, commitScript, ref, args...)
	if errors.Is(err, ErrUnknown) || errors.Is(err, ErrCancelled) {
		return false, nil
	}
	return len(reply) > 0, err
}

// IsOpen is false for a chunk that is committed, or whose batch is cancelled or gone.
func (l *Ledger) IsOpen(ctx context.Context, ref Ref, chunk int) (bool, error) {
	n, err := l.conn.Exists(ctx, ref.data(chunk)).Result()
	return n > 0, err
}
