package worker

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/batch/ledger"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/outdir"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

// findRoots sends no request, but gets the keys that the roots need.
func (w *worker) findRoots() (err error) {
	in := stores.New(stores.Options{Log: w.opts.Logger, InstanceRole: w.opts.InstanceRole, Timings: redisconn.TimingsOf(w.opts.Redis)})
	if w.outputRoot, err = findRoot(w.opts.OutputRoot, in.OutputRoot); err != nil {
		return err
	}
	w.root, err = findRoot(w.opts.DataRoot, in.DataRoot)
	return err
}

// findRoot returns nil for an empty name.
func findRoot(name string, locate func(string) (storage.Location, error)) (*storage.Location, error) {
	if name == "" {
		return nil, nil
	}
	root, err := locate(name)
	if err != nil {
		return nil, fault.Mark(err, storage.ErrUnusable)
	}
	return &root, root.Store.Prepare(root)
}

// watchRoots returns a function that has the IDs of the roots. They are taken apart from the
// heartbeat, which a mount that hangs must not stop. For the same reason nobody waits for the goroutine.
func (w *worker) watchRoots(ctx context.Context) func() fleet.Roots {
	var latest atomic.Pointer[fleet.Roots]
	look := func() { latest.Store(&fleet.Roots{DataRoot: identify(w.root), OutputRoot: identify(w.outputRoot)}) }
	look()
	go func() {
		for timing.Sleep(ctx, w.conn.Timings.Beat) == nil {
			look()
		}
	}()
	return func() fleet.Roots { return *latest.Load() }
}

func identify(root *storage.Location) *storage.FolderID {
	if root == nil {
		return nil
	}
	return new(root.Store.Identify(*root))
}

// A worker that does not find what its task names looks whether the enqueuer's root is a folder
// above or below its own. If it is, a retry would fail again, and the right flag is known.

// otherRoot takes the enqueuer's name of a file, and returns its name of the folder that is this worker's root, or "".
func otherRoot(name string, isAt func(path string) bool) string {
	name = filepath.ToSlash(name)
	for i := range len(name) {
		if name[i] == '/' && isAt(name[i+1:]) {
			return cmp.Or(name[:i], "/")
		}
	}
	return ""
}

// dataRootFlag returns the flag with which the task's first file would be found, or "".
func (t *fileTask) dataRootFlag(ctx context.Context, b *ledger.Batch) string {
	i := slices.IndexFunc(t.Files, func(f task.File) bool { return f.Err == nil })
	if i < 0 || b.DataRoot == "" || t.root.Store.IsSlowToReach() {
		return ""
	}
	file := &t.Files[i]
	isAt := func(path string) bool {
		opened, err := t.root.Confine(path).Open(ctx, file.Stamp)
		if err != nil {
			return false
		}
		defer opened.Close()
		return storage.Check(opened, file.Stamp) == nil
	}
	if root := otherRoot(filepath.Join(b.DataRoot, file.Path), isAt); root != "" && !isAt(file.Path) {
		return " --data-root " + fault.ShellWord(root)
	}
	return ""
}

// checkDataRoot is for a file that could not be read.
func (t *fileTask) checkDataRoot(ctx context.Context) error {
	b, _ := t.ledger.Reread(ctx, t.ref) // without it, the error that has led here stands
	if b == nil {
		return nil
	}
	if flag := t.dataRootFlag(ctx, b); flag != "" {
		return fmt.Errorf("%w: this worker's data root, %s, is not the submitter's, %s; submit again with%s",
			ledger.ErrRootsDiffer, t.root, b.DataRoot, flag)
	}
	return nil
}

// explainOtherFolder is for an output folder that is missing, or has another mark.
func (t *writtenTask) explainOtherFolder(ctx context.Context, cause error) error {
	isAt := func(path string) bool {
		folder, err := outdir.Open(ctx, *t.outputRoot, cmp.Or(strings.TrimSuffix(path, "/"), "."), t.written.DirID)
		if err == nil {
			folder.Close()
		}
		return err == nil
	}
	if b, _ := t.ledger.Reread(ctx, t.ref); b != nil {
		if root := otherRoot(b.Output.Dir+"/", isAt); root != "" {
			return fmt.Errorf("%w: this worker's output root, %s, is not the submitter's; submit again with --output-root %s%s",
				ledger.ErrRootsDiffer, t.outputRoot, fault.ShellWord(root), t.dataRootFlag(ctx, b))
		}
	}
	return fmt.Errorf("%w, unless the output folder has been removed: %w; the submitter's --output-root and this worker's, %s, must be one place",
		ledger.ErrRootsDiffer, cause, t.outputRoot)
}

// explainReadOnly speaks of the folders by the submitter's names for them, since a worker in a container has others.
func (t *writtenTask) explainReadOnly(ctx context.Context, cause error) error {
	b, _ := t.ledger.Reread(ctx, t.ref) // without it, the error that has led here stands
	if b == nil {
		return cause
	}
	err := fmt.Errorf("cannot write to %s: %w", b.Output.Dir, syscall.EROFS)
	if writable := t.outputRoot.Store.FindWritable(*t.outputRoot); writable != "" {
		root := strings.TrimSuffix(b.Output.Dir, b.Output.Path)
		err = fmt.Errorf("%w; the workers can write under %s, so choose an --output-dir there", err, filepath.Join(root, writable))
	}
	return err
}
