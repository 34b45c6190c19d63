package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// An input is the files of enqueue or of a job.
type input struct {
	*gridfile.Reader
	shared *enqueue.Shared // nil unless workers are to read them
	read   atomic.Int64    // records that have been sent by value
	// others are the files that the command reads beside these.
	others []string
}

func (a *app) openInput(ctx context.Context, paths []string) (*input, error) {
	reader, err := a.open(ctx, paths)
	if err != nil {
		return nil, err
	}
	in := &input{Reader: reader}
	if s := a.settings; s.Shared {
		in.shared, err = enqueue.Share(reader, enqueue.ShareOptions{DataRoot: s.DataRoot, Split: s.Split})
	}
	return in, err
}

// bytes returns the size of the files, without that of streams.
func (in *input) bytes() (total int64) {
	for _, file := range in.Files() {
		total += max(file.Size, 0)
	}
	return total
}

// names returns the files that an output must not replace.
func (in *input) names() []string {
	names := slices.Clone(in.others)
	for _, file := range in.Files() {
		names = append(names, file.Source)
	}
	return names
}

func (in *input) hasStream() bool {
	return slices.ContainsFunc(in.Files(), func(file gridfile.Part) bool { return file.Size < 0 })
}

// estimate returns the likely number of records, or -1.
func (in *input) estimate() int { return estimate(in.read.Load(), in.Progress()) }

// submit sends the input. If that is by value, see is shown each record first.
func (in *input) submit(ctx context.Context, batch *enqueue.Batch, see func(*gridfile.Record)) error {
	if in.shared != nil {
		return batch.SubmitShared(ctx)
	}
	return batch.Submit(ctx, in.records(see))
}

// records counts them as they are read, and shows each to see unless that is nil.
func (in *input) records(see func(*gridfile.Record)) iter.Seq[gridfile.Record] {
	return func(yield func(gridfile.Record) bool) {
		var rec gridfile.Record
		for rec = range in.All() {
			in.read.Add(1)
			if see != nil {
				see(&rec)
			}
			if !yield(rec) {
				return
			}
		}
	}
}

// An input is large from either of these.
const largeBytes, largeGrids = 32 << 20, 100_000

// suggestSharing says when the one enqueuer is what has held several workers back.
func (a *app) suggestSharing(ctx context.Context, c *enqueue.Client, in *input) {
	if in.shared != nil || in.bytes() < largeBytes && in.read.Load() < largeGrids {
		return
	}
	if workers, _ := c.Workers(ctx); len(workers) > 1 { // a hint is not worth an error
		a.console.say(fmt.Sprintf("hint: %d workers are alive, but every grid went through this process and Redis; "+
			"with --shared, they read the files themselves", len(workers)))
	}
}

func (a *app) open(ctx context.Context, paths []string) (*gridfile.Reader, error) {
	return a.openWith(ctx, paths, a.settings.Input)
}

func (a *app) openWith(ctx context.Context, paths []string, opts gridfile.Options) (*gridfile.Reader, error) {
	opts.Logger = a.log
	r, err := gridfile.OpenContext(ctx, paths, opts)
	if err != nil && !errors.Is(err, gridfile.ErrRead) {
		return nil, usageError{err}
	} else if err != nil {
		return nil, err
	}
	return r, refuseStdoutAmong(r.Files())
}

// refuseStdoutAmong keeps a command from reading what it writes. An empty file of lines in a folder is skipped anyway.
func refuseStdoutAmong(files []gridfile.Part) error {
	stdout, _ := os.Stdout.Stat() // a closed one is no input
	if stdout == nil || !stdout.Mode().IsRegular() {
		return nil
	}
	for _, file := range files {
		isSkipped := file.Size == 0 && file.Walked && slices.Contains([]string{".jsonl", ".ndjson", ".csv", ".txt"}, filepath.Ext(file.Source))
		if file.IsRemote() || file.Size != stdout.Size() || isSkipped {
			continue
		}
		if input, err := os.Stat(file.Source); err == nil && os.SameFile(input, stdout) {
			return usagef("%s is both an input and the output: write somewhere else", file.Source)
		}
	}
	return nil
}
