package outdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// A slot labels one file at a time. While files wait for a server, before and after that, several
// share it: as many as have slotBytes together, but no fewer and no more than these.
const slotBytes, minFilesInSlot, maxFilesInSlot = 32 << 20, 2, 8

// A fileJob does the file of some index. It holds one of the cores while it labels, and none while it waits for a server.
type fileJob func(ctx context.Context, i int, cores *semaphore.Weighted) error

func isSlowToReach(p *input.Part) bool { return p.HasFile() && p.Location.Store.IsSlowToReach() }

// forEach starts on some files in order, as the slots allow.
func (w *Writer) forEach(ctx context.Context, files []task.File, slots int, do fileJob) error {
	var mu sync.Mutex
	var failed failures
	room, cores := semaphore.NewWeighted(int64(slots)*slotBytes), semaphore.NewWeighted(int64(slots))
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for i := range files {
		share := int64(slotBytes)
		if f := &files[i]; isSlowToReach(&f.Part) || w.Folder.location.Store.IsSlowToReach() {
			share = min(max(f.Size, slotBytes/maxFilesInSlot), slotBytes/minFilesInSlot)
		}
		if room.Acquire(working, share) != nil {
			break
		}
		running.Go(func() {
			defer room.Release(share)
			err := fault.Catch(func() error { return do(working, i, cores) })
			mu.Lock()
			defer mu.Unlock()
			if err := failed.add(err); err != nil {
				stop(err)
			}
		})
	}
	running.Wait()
	return cmp.Or(ctx.Err(), context.Cause(working), failed.err())
}

// failures are those that concern one input alone.
type failures struct {
	first []error
	more  int
}

// add returns the error if it is of another kind, such as a full disk.
func (f *failures) add(err error) error {
	switch {
	case !ConcernsOneFile(err):
		return err
	case len(f.first) < record.MaxNamed:
		f.first = append(f.first, err)
	default:
		f.more++
	}
	return nil
}

// ConcernsOneFile is false for an error that the other files would meet too.
func ConcernsOneFile(err error) bool {
	kinds := []error{input.ErrRead, field.ErrUnfit, errTaken, storage.ErrBadName}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func (f *failures) err() error {
	if f.more > 0 {
		return errors.Join(append(f.first, fmt.Errorf("and %d more files", f.more))...)
	}
	return errors.Join(f.first...)
}
