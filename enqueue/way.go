package enqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/pipeline"
)

// WayOptions configure [Client.ChooseWay]. The zero value is the default.
type WayOptions struct {
	// ShareOptions are for a batch that is shared. Here the default of DataRoot is the workers' root, if that holds the files.
	ShareOptions
	// Batch is the batch's name, if it has one. A batch that exists goes on as it began.
	Batch string
	// Priority is the batch's. Default: Normal.
	Priority Priority
	// MustShare shares the files without asking whether that gains, or whether any worker has them.
	MustShare bool
	// IsWorker means that the caller is going to work on the batch in any case, so near Redis it needs no other worker to share it.
	IsWorker bool
}

// A Way is how the grids of a batch reach the workers.
type Way struct {
	// Shared is for [BatchOptions]. It is nil if the grids go by value.
	Shared *Shared
	// IsAttended means that [Batch.SubmitShared] returns only when all files have been read. Meanwhile the
	// caller must run the batch's own worker, since tasks that other workers cannot do are left to it.
	IsAttended bool
	// DataRoot and CacheTTL are for that worker. The second is what the fleet has.
	DataRoot string
	CacheTTL time.Duration
	// Hint says why a large input or a stream goes by value, and what would let the workers read it.
	Hint string
}

// minBytesPerFile is the average below which it takes about as long to stamp the files as to read them.
const minBytesPerFile = 128 << 10

// ChooseWay shares the files of a reader if that gains and the workers see them. On any doubt they go by value.
func (c *Client) ChooseWay(ctx context.Context, files *gridfile.Reader, opts WayOptions) (Way, error) {
	ch := chooser{client: c, input: (*input.Reader)(files), opts: opts}
	earlier, err := redisconn.Fetch(ctx, c.conn, func() (*ledger.Batch, error) { return c.ledger.Batch(ctx, opts.Batch) })
	if err != nil && !errors.Is(err, ErrUnknown) {
		return Way{}, inBatch(opts.Batch, err)
	}
	if ch.workers, err = redisconn.Fetch(ctx, c.conn, func() ([]fleet.Worker, error) { return c.fleet.Workers(ctx) }); err != nil {
		return Way{}, err
	}
	ch.workers = slices.DeleteFunc(ch.workers, func(w fleet.Worker) bool { return w.Batch != "" })
	switch {
	case earlier != nil && earlier.Kind == task.KindShared:
		return ch.resume(earlier)
	case opts.MustShare:
		return ch.shareUnder(cmp.Or(opts.DataRoot, ch.workersRoot()), false)
	case earlier != nil:
		return Way{}, nil
	}
	return ch.choose(ctx), nil
}

type chooser struct {
	client  *Client
	input   *input.Reader
	opts    WayOptions
	workers []fleet.Worker // without those of one batch
}

func (ch *chooser) shareUnder(root string, isAttended bool) (Way, error) {
	opts := ch.opts.ShareOptions
	opts.DataRoot = root
	shared, err := Share((*gridfile.Reader)(ch.input), opts)
	if err != nil {
		return Way{}, err
	}
	shared.isAttended = isAttended
	way := Way{Shared: shared, IsAttended: isAttended, DataRoot: cmp.Or(root, ".")}
	if len(ch.workers) > 0 {
		way.CacheTTL = ch.workers[0].CacheTTL
	}
	return way, nil
}

// resume looks for the root that the batch began with, since its tasks name the files by their paths under that.
func (ch *chooser) resume(earlier *ledger.Batch) (way Way, err error) {
	roots := []string{earlier.DataRoot, cmp.Or(ch.workersRoot(), ch.opts.DataRoot)}
	if !earlier.Attended {
		roots = []string{cmp.Or(ch.opts.DataRoot, earlier.DataRoot), cmp.Or(ch.opts.DataRoot, ch.workersRoot())}
	}
	for _, root := range roots {
		if way, err = ch.shareUnder(root, earlier.Attended); err == nil {
			break
		}
	}
	if errors.Is(err, ErrOptions) && !ch.opts.MustShare {
		err = inBatch(earlier.Name, fmt.Errorf("the workers read its files, so a resume needs the same ones: %w", err))
	}
	return way, err
}

func (ch *chooser) workersRoot() string {
	return findRoot(ch.workers, dataRootOf, ch.input.Stores(), firstFile(ch.input.Files()))
}

func (ch *chooser) choose(ctx context.Context) Way {
	var weight int64
	files := ch.input.Files()
	for i := range files {
		if files[i].IsStream || files[i].Size < 0 {
			return Way{Hint: files[i].Source + " can be read only once; workers could read files under their data root"}
		}
		weight += files[i].Weight()
	}
	if weight < minShards*ch.smallestShard() {
		return Way{}
	}
	way, err := ch.shareIfSeen(ctx)
	if err == nil {
		err = ch.checkGain(ctx, weight)
	}
	if err == nil {
		err = ch.checkFleet(ctx, weight)
	}
	if err != nil {
		return Way{Hint: err.Error()}
	}
	return way
}

// smallestShard returns the least input that is worth a task. Sharing gains once there are minShards of those.
func (ch *chooser) smallestShard() int64 {
	if split := ch.opts.Split; split > 0 {
		return min(split, minShardBytes)
	}
	return minShardBytes
}

// shareIfSeen needs every worker that takes files to see them. One that does not would leave all the tasks to the caller.
func (ch *chooser) shareIfSeen(ctx context.Context) (Way, error) {
	first := firstFile(ch.input.Files())
	if slices.ContainsFunc(ch.input.Files(), func(p input.Part) bool { return p.Location.User != nil || p.Location.Query != "" }) {
		return Way{}, errors.New("the address has a password or a query; if the workers' data root has it too, add --shared")
	}
	root := ch.workersRoot()
	for _, w := range ch.workers {
		if w.DataRoot != nil && (root == "" || findRoot([]fleet.Worker{w}, dataRootOf, ch.input.Stores(), first) != root) {
			return Way{}, fmt.Errorf("the worker on %s has the data root %s; give every worker the same one, above the files, "+
				"or add --shared if they have a copy", w.Host, w.DataRoot.Name)
		}
	}
	switch {
	case root != "":
		return ch.shareUnder(root, true)
	case ch.opts.IsWorker && !ch.client.conn.IsFar(ctx): // a shard costs more round trips than a chunk
		return ch.shareUnder(topOf(first), true)
	case len(ch.workers) == 0:
		return Way{}, errors.New("no worker was alive; workers that are started first, with a --data-root above the files, read them themselves")
	}
	return Way{}, errors.New("no worker has a data root; with a --data-root above the files, they read them themselves")
}

// checkGain returns why one process would still do most of the reading.
func (ch *chooser) checkGain(ctx context.Context, weight int64) error {
	files := ch.input.Files()
	if weight < minBytesPerFile*int64(len(files)) {
		return errors.New("the files are small; workers could read fewer and larger ones")
	}
	largest := slices.MaxFunc(files, func(a, b input.Part) int { return cmp.Compare(a.Weight(), b.Weight()) })
	if 3*largest.Weight() <= 2*weight {
		return nil
	}
	plan := pipeline.Plan{
		Size: max(ch.opts.Split, ch.smallestShard()), KeepWhole: ch.opts.Split < 0, HasStamps: true,
		Template: task.Shard{Options: ch.input.Options()},
	}
	if canCut, err := plan.CanCut(ctx, task.File{Part: largest}); canCut || err != nil {
		return err
	}
	return fmt.Errorf("%s cannot be cut; workers could share several files, plain JSON Lines, or Parquet with several row groups",
		largest.Source)
}

// checkFleet returns why the workers would not start soon. The caller would then solve every grid as well as
// read it, or wait for a paused queue. Tasks that are sent by value have slots of their own.
func (ch *chooser) checkFleet(ctx context.Context, weight int64) error {
	survey, err := ch.client.fleet.Survey(ctx)
	switch {
	case err != nil:
		return err
	case survey.IsPaused(task.KindByValue, task.KindShared):
		return errors.New("a queue is paused")
	case survey.BytesAhead(ctx, string(cmp.Or(ch.opts.Priority, Normal))) > weight:
		return errors.New("the workers are busy with larger input; with --shared or a higher --priority, they would read this too")
	}
	return nil
}
