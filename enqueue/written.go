package enqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/outdir"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// WrittenOptions configure [LabelJob.Submit]. The zero value is the default.
type WrittenOptions struct {
	// ID names the batch, as in [BatchOptions]. It may be that of a written batch of the same
	// folder that has ended, failed or been interrupted, which is then replaced. Any other is an [ErrMismatch]. Default: a new name.
	ID string
	// Priority and TTL are as in [BatchOptions].
	Priority Priority
	TTL      time.Duration
	// Cache makes workers use the cache. Default: they do not, since one Redis would set the pace.
	Cache bool
	// DataRoot is as in [WayOptions].
	DataRoot string
	// OutputRoot is the folder, or the s3:// prefix, that holds the output folder here. Each worker has its
	// own, which must be the same place. Default: the workers' if that holds the output folder, or else the current folder or the bucket.
	OutputRoot string
}

// Submit sends the job's files to the workers as a written batch, and returns its id without waiting for
// them. It reads only the ends of the files. An error comes with the id if the batch has been created.
func (j *LabelJob) Submit(ctx context.Context, c *Client, opts WrittenOptions) (id string, _ error) {
	id, params, err := BatchOptions{ID: opts.ID, Priority: opts.Priority, TTL: opts.TTL, NoCache: !opts.Cache}.params()
	if err != nil {
		return "", err
	}
	// All that can refuse the job comes before the folder is touched.
	if _, err := c.conn.CheckUsable(ctx); err != nil {
		return "", err
	}
	params.Kind, params.Output = task.KindWritten, ledger.Output{Dir: j.job.Dir().String(), ID: j.job.ID()}
	opts.DataRoot, opts.OutputRoot = j.roots(ctx, c, opts)
	if params.Output.Path, err = j.outputPath(opts.OutputRoot); err != nil {
		return "", err
	}
	earlier, err := c.findReplaced(ctx, id, params.Output)
	if err != nil {
		return "", inBatch(id, err)
	}
	root, err := dataRoot(j.job.Stores(), opts.DataRoot)
	if err != nil {
		return "", err
	}
	tasks, err := j.tasks(ctx, root, c.fitToFleet(ctx, id, &params))
	if err != nil {
		return "", err
	}
	if err := j.job.Begin(ctx); err != nil {
		return "", markRefusal(err)
	}
	if earlier != nil {
		if err := c.conn.Retry(ctx, func() error { return c.fleet.Remove(ctx, earlier) }); err != nil {
			return "", inBatch(id, err)
		}
	}
	progress := j.job.Progress()
	params.Output.ID, params.DataRoot = j.job.ID(), root.String()
	params.Files, params.Bytes, params.Unlisted, params.Before = progress.Files, progress.Bytes, progress.Unlisted.Skipped, &progress.Done
	notes := progress.Unlisted.Notes
	input.AddNotes(&notes, progress.Done.Notes)
	c.warnOfRivals(ctx, params.Output)
	b, err := c.open(ctx, id, params, BatchOptions{})
	if err != nil {
		return "", err
	}
	opts.ID = id
	j.client, j.written = c, opts
	return id, b.submitWritten(ctx, tasks, notes)
}

// roots returns those of the options, or else the workers' where they hold the job's files.
func (j *LabelJob) roots(ctx context.Context, c *Client, opts WrittenOptions) (data, output string) {
	workers, _ := c.fleet.Workers(ctx) // opening the batch meets any error
	var parts []input.Part
	for _, in := range j.job.Pending() {
		parts = append(parts, in.Part)
	}
	data = cmp.Or(opts.DataRoot, findRoot(workers, dataRootOf, j.job.Stores(), firstFile(parts)))
	return data, cmp.Or(opts.OutputRoot, findRoot(workers, outputRootOf, j.job.Stores(), j.job.Dir()))
}

// outputPath returns the path of the job's folder under an output root.
func (j *LabelJob) outputPath(rootName string) (string, error) {
	dir := j.job.Dir()
	root, err := j.job.Stores().OutputRoot(cmp.Or(rootName, dir.Store.DefaultOutputRoot(dir)))
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrOptions, err)
	}
	path, isInside := root.TextTo(dir)
	if !isInside {
		return "", fmt.Errorf("%w: the output folder %s lies outside the output root %s: choose a higher one", ErrOptions, dir, root)
	}
	return cmp.Or(path, "."), nil
}

// findReplaced returns the batch that has a name now, or nil. It is an error if that may not be replaced.
func (c *Client) findReplaced(ctx context.Context, id string, output ledger.Output) (*ledger.Batch, error) {
	b, err := redisconn.Fetch(ctx, c.conn, func() (*ledger.Batch, error) { return c.ledger.Batch(ctx, id) })
	switch {
	case errors.Is(err, ErrUnknown):
		return nil, nil
	case errors.Is(err, ErrUnreadable):
		return nil, fault.Mark(err, ErrMismatch)
	case err != nil:
		return nil, err
	case !writesTo(b, output) || isUnderWay(b):
		return nil, nameTaken(b)
	}
	return b, nil
}

func writesTo(b *ledger.Batch, output ledger.Output) bool {
	return b.Output.Dir == output.Dir || output.ID != "" && b.Output.ID == output.ID
}

func isUnderWay(b *ledger.Batch) bool {
	return b.State == ledger.Submitting || b.State == ledger.Running
}

func nameTaken(b *ledger.Batch) error {
	why, advice := "a batch of another kind has this name", `choose another name, or free this one with "snakeq rm `+b.Name+`"`
	if b.Kind == task.KindWritten {
		why = fmt.Sprintf("a written batch of the folder %s has this name, and is %s", b.Output.Dir, b.State)
		if isUnderWay(b) {
			advice = fmt.Sprintf(`follow it with "snakeq wait %s", or stop it with "snakeq cancel %[1]s"`, b.Name)
		}
	}
	return fault.Advise(fault.Mark(errors.New(why), ErrMismatch), advice)
}

func (c *Client) warnOfRivals(ctx context.Context, output ledger.Output) {
	batches, _ := c.ledger.WritingTo(ctx, output) // opening the batch meets any error
	if i := slices.IndexFunc(batches, (*ledger.Batch).Runnable); i >= 0 {
		c.conn.Log.Warn("another batch is still writing to this folder; that does no harm, but some files may be labelled twice", "batch", batches[i].Name)
	}
}

func (j *LabelJob) tasks(ctx context.Context, root storage.Location, slots int) ([]task.Written, error) {
	inputs := j.job.Pending()
	var weight int64
	for i := range inputs {
		in := &inputs[i]
		var err error
		if in.Path, err = pathInRoot(root, &in.Part); err != nil {
			return nil, err
		}
		weight += in.Weight()
	}
	most := int64(maxShardBytes)
	if root.Store.IsSlowToReach() || j.job.Dir().Store.IsSlowToReach() {
		most *= 8 // a worker labels one file of a task while others wait for their server
	}
	return outdir.Tasks(ctx, inputs, pipeline.Plan{Template: j.job.Template(), Size: shardBytes(slots, weight, most)})
}

func (b *Batch) submitWritten(ctx context.Context, tasks []task.Written, notes Notes) error {
	r := b.record
	return b.submit(ctx, func(ctx context.Context, p *producer) error {
		if err := b.note(ctx, notes); err != nil {
			return err
		}
		for _, t := range tasks {
			t.Batch, t.Generation, t.NoCache, t.Dir, t.DirID = r.Name, r.Generation, r.NoCache, r.Output.Path, r.Output.ID
			p.put(ctx, t.Pack())
		}
		return ctx.Err()
	})
}

// Wait waits for the batch of [LabelJob.Submit], as [Client.Wait] does. It then checks every output, and submits those
// that fail again, under the same name. If ctx ends, the batch goes on until [Client.Cancel].
func (j *LabelJob) Wait(ctx context.Context) (LabelSummary, error) {
	if j.client == nil {
		return LabelSummary{}, fmt.Errorf("%w: the job has not been submitted", ErrOptions)
	}
	wait := func(ctx context.Context) error {
		_, err := j.client.Wait(ctx, j.written.ID, j.onStatus)
		if errors.Is(err, ErrUnknown) {
			return fault.Advise(err, "it was removed, or Redis has lost it; "+labelAgain)
		}
		return err
	}
	if err := wait(ctx); err != nil {
		return LabelSummary{}, err
	}
	return j.finish(ctx, func(ctx context.Context) error {
		if _, err := j.Submit(ctx, j.client, j.written); err != nil {
			return err
		}
		return wait(ctx)
	})
}
