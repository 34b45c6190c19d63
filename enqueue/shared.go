package enqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/room"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// ShareOptions configure [Share]. The zero value is the default.
type ShareOptions struct {
	// DataRoot is the folder, or the prefix in S3 or on the web, that holds the files here. Each worker
	// has its own, which must hold the same files, with their times, under the same paths. Default: the current folder.
	DataRoot string
	// Split is the size in bytes to cut files into; below 0 never cuts one. It is kept by
	// a resume. Default: a size that gives every worker several tasks.
	Split int64
	// OnStatus is called with each status that [Batch.SubmitShared] reads, if it stays with its batch. See [Way].
	OnStatus func(Status)
}

// A Shared is input that workers read for themselves, so that more of them make a batch faster.
type Shared struct {
	input *input.Reader
	root  storage.Location
	files []task.File
	split int64

	isAttended bool
	onStatus   func(Status)
}

// Share finds the files of a reader under a data root. Give the result to [Client.Open] in
// [BatchOptions], and then call [Batch.SubmitShared]. A file outside the root, or a stream, is an [ErrOptions].
func Share(files *gridfile.Reader, opts ShareOptions) (*Shared, error) {
	reader := (*input.Reader)(files)
	root, err := dataRoot(reader.Stores(), opts.DataRoot)
	if err != nil {
		return nil, err
	}
	s := &Shared{input: reader, root: root, split: opts.Split, onStatus: opts.OnStatus}
	for _, part := range reader.Files() {
		if errors.Is(part.Err, gridfile.ErrRead) {
			return nil, part.Err
		}
		if part.IsStream {
			return nil, fmt.Errorf("%w: %s is a stream, which workers cannot read: save it to a file, or send it by value", ErrOptions, part.Source)
		}
		path, err := pathInRoot(root, &part)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, task.File{Part: part, Path: path})
	}
	return s, nil
}

func dataRoot(in *stores.Set, name string) (storage.Location, error) {
	root, err := in.DataRoot(cmp.Or(name, "."))
	if err != nil {
		return root, fmt.Errorf("%w: %w", ErrOptions, err)
	}
	return root, nil
}

// pathInRoot accepts any part that is only an error, since no worker opens that.
func pathInRoot(root storage.Location, part *input.Part) (path string, err error) {
	if part.Location.Store == root.Store {
		path, err = root.Store.PathInRoot(root, part.Location)
	} else {
		err = fmt.Errorf("%s lies outside the data root %s: give a prefix or a folder of it as the data root", part.Location, root)
	}
	switch {
	case err == nil, part.Err != nil:
		return path, nil //nolint:nilerr // the part's own error becomes its row
	case errors.As(err, new(*fs.PathError)):
		return "", fmt.Errorf("%w: %w", gridfile.ErrRead, err)
	}
	return "", fmt.Errorf("%w: %w", ErrOptions, err)
}

// A batch has so many shards that its workers end at about the same time, and not so many
// that their tasks cost Redis more than their rows do. The rows of the shards that end last
// can only be printed after all of them, so a larger fleet needs more shards for each slot.
// But a task of less than smallShardBytes is read in a few milliseconds, so a slot gets only a few of those.
const (
	minShards, maxShardsPerSlot         = 16, 16
	smallShardBytes, smallShardsPerSlot = 32 << 20, 3
	shardsForUnknownFleet               = 128
	minShardBytes, maxShardBytes        = 2 << 20, 256 << 20
)

// setParams makes p the parameters of a new shared batch.
func (s *Shared) setParams(ctx context.Context, c *Client, id string, memory redisconn.Memory, p *ledger.Params) {
	p.Kind, p.PageBytes, p.Unlisted = task.KindShared, room.PageBytes(memory.Limit), s.input.Skipped()
	p.Attended = s.isAttended
	p.ShardBytes, p.KeepWhole, p.DataRoot, p.HasTimes = s.split, s.split < 0, s.root.String(), true
	for i := range s.files {
		p.Bytes += s.files[i].Bytes()
	}
	slots := c.fitToFleet(ctx, id, p)
	if s.split <= 0 {
		p.ShardBytes = shardBytes(slots, pipeline.Weight(s.files), maxShardBytes)
	}
}

// fitToFleet sets the window of a new batch, and returns how many of its tasks the live workers can hold.
func (c *Client) fitToFleet(ctx context.Context, id string, p *ledger.Params) (slots int) {
	workers, _ := c.fleet.Workers(ctx) // any number gives the same rows
	p.Window = fleet.Window(workers, p.Kind, id)
	return fleet.FileSlots(workers, p.Kind, id)
}

// shardBytes returns a size that suits so many slots, for a batch of some weight.
func shardBytes(slots int, weight, most int64) int64 {
	sizeOf := func(shards int) int64 {
		n := int64(max(shards, minShards))
		return (weight + n - 1) / n
	}
	size := sizeOf(shardsForUnknownFleet)
	if slots > 0 {
		size = max(sizeOf(slots*min(slots, maxShardsPerSlot)), min(sizeOf(slots*smallShardsPerSlot), smallShardBytes))
	}
	return min(max(size, minShardBytes), most)
}

// SubmitShared is [Batch.Submit] for a batch that was opened with [BatchOptions.Shared]. It
// reads only the ends of the files, and sends references to them. A resume needs the same files.
func (b *Batch) SubmitShared(ctx context.Context) error {
	if b.shared == nil {
		return fmt.Errorf("%w: the batch was opened without shared input, so it takes Submit", ErrOptions)
	}
	r := b.record
	plan := pipeline.Plan{
		Mode: pipeline.OnFleet, Files: b.shared.files, Size: r.ShardBytes, KeepWhole: r.KeepWhole, WithoutTimes: !r.HasTimes,
		Template: task.Shard{
			Batch: r.Name, Generation: r.Generation, Paths: r.Paths, NoCache: r.NoCache, Attended: r.Attended,
			PageBytes: r.PageBytes, Options: b.shared.input.Options(),
		},
	}
	return b.submit(ctx, func(ctx context.Context, p *producer) error {
		if err := b.note(ctx, b.shared.input.Notes()); err != nil {
			return err
		}
		for s, err := range plan.Shards(ctx) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			p.put(ctx, s.Pack())
		}
		return ctx.Err()
	})
}

func (b *Batch) note(ctx context.Context, notes Notes) error {
	return b.client.conn.Retry(ctx, func() error { return b.client.ledger.Note(ctx, b.record.Ref, notes) })
}
