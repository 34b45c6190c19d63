package outdir

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/snakeq/snakeq/internal/output/record"
)

// This file is about the outputs of other inputs than the job's.

// An otherOutput is a dataset in the output folder that none of the job's inputs gives.
type otherOutput struct {
	name string
	// owner is its latest, or zero if snakeq has never written one of this name.
	owner    owner
	isOrphan bool
}

func (j *Job) otherOutputs(ctx context.Context, folder *Folder) (others []*otherOutput, _ error) {
	isGiven := map[string]bool{}
	for _, in := range slices.Concat(j.inputs, j.later) {
		isGiven[in.Output.Name] = in.receipt == nil || in.receipt.OutputStamp != ""
	}
	names := slices.DeleteFunc(slices.Clone(j.visible), func(name string) bool {
		format, _ := record.FormatOf(name)
		return !format.IsDataset || isGiven[name]
	})
	owners, err := folder.ownersOf(ctx, names)
	for _, name := range names {
		// If the job has walked the place of its input, that is gone, or is skipped now.
		_, isSkipped := isGiven[name]
		isWalked := slices.ContainsFunc(j.folders, func(dir string) bool { return dir == "" || strings.HasPrefix(name, dir+"/") })
		other := &otherOutput{name: name, isOrphan: isSkipped || isWalked || len(owners[name]) == 0}
		if len(owners[name]) > 0 {
			other.owner = owners[name][0]
		}
		others = append(others, other)
	}
	return others, err
}

// orphans names the outputs whose inputs are gone.
func (j *Job) orphans(ctx context.Context, others []*otherOutput) (names []string) {
	_ = inParallel(ctx, others, func(ctx context.Context, other *otherOutput) error { // it returns no error
		other.isOrphan = other.isOrphan || j.isGone(ctx, other.owner.Input)
		return nil
	})
	for _, other := range others {
		if other.isOrphan {
			names = append(names, j.named.Join(other.name).String())
		}
	}
	return names
}

// isGone looks for an input by its path from the base. If it cannot tell, it says so, and reports false.
func (j *Job) isGone(ctx context.Context, name fileName) bool {
	l := j.base.Join(string(name))
	_, err := l.Store.Stat(ctx, l)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return true
	}
	if err != nil {
		j.warnUnchecked.Do(func() {
			j.log.Warn("cannot tell whether the inputs of some other outputs are gone", "first", string(name), "cause", err)
		})
	}
	return false
}

// inheritOutputs lets each pending input replace the output of one that is gone. Only the job knows the base, and a worker could not tell.
func (j *Job) inheritOutputs(ctx context.Context, folder *Folder) error {
	heirs, isThere := map[string]fileName{}, map[string]bool{}
	for _, name := range j.visible {
		isThere[name] = true
	}
	for _, in := range j.inputs {
		if in.receipt == nil && isThere[in.Output.Name] {
			heirs[in.Output.Name] = fileName(in.Source)
		}
	}
	owners, err := folder.ownersOf(ctx, slices.Collect(maps.Keys(heirs)))
	if err != nil {
		return err
	}
	return inParallel(ctx, slices.Concat(slices.Collect(maps.Values(owners))...), func(ctx context.Context, o owner) error {
		heir := heirs[string(o.Output)]
		if o.Input == heir || !j.isGone(ctx, o.Input) {
			return nil
		}
		o.Input = heir
		return folder.writeOwner(ctx, o)
	})
}
