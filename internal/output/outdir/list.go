package outdir

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// An Input is a file of a job. Its Source is relative to the base.
type Input struct {
	task.File
	Output task.Output
	// Listed is its name as the job's paths have led to it.
	Listed string

	resolved storage.Location
	receipt  *Receipt // nil until it is done
}

// A listing is what a job's paths and its output folder hold at one moment.
type listing struct {
	mark   *mark // without an id, if the folder has none yet
	inputs []*Input
	// folders has the path from the base to each folder that was named. That of the base itself is empty.
	folders      []string
	emptyFolders []string
	unlisted     record.Counts // of the files that were skipped
	base         storage.Location
	// visible are the visible files of the output folder, but for those in output folders of their own.
	visible []string
}

// A namedFolder is a path of the job that is a folder.
type namedFolder struct {
	prefix   string // of the sources of its files
	resolved storage.Location
}

// list changes nothing.
func (j *Job) list(ctx context.Context) (*listing, error) {
	m, err := findMark(ctx, j.named)
	if err != nil {
		return nil, err
	}
	if wanted := j.request.Options; m != nil && m.Options.String() != wanted.String() {
		return nil, fault.Advise(refusef("the output folder %s was begun with %s, and this has %s", j.request.Dir, m.Options, wanted),
			"give the same options, or another folder")
	}
	reader, err := input.OpenOutside(ctx, j.stores, j.request.Paths, j.request.Input, j.dir.String())
	if err != nil && !errors.Is(err, input.ErrRead) {
		return nil, refusef("%w", err)
	} else if err != nil {
		return nil, err
	}
	if err := j.checkPaths(); err != nil {
		return nil, err
	}
	l, parts := &listing{mark: m, unlisted: record.CountsOf(reader)}, reader.Files()
	folders, err := namedFolders(reader.Folders())
	for i := 0; i < len(parts) && err == nil; i++ {
		err = l.addInput(parts[i], folders)
	}
	if err == nil {
		err = j.nameOutputs(l, folders)
	}
	if err == nil {
		err = inParallel(ctx, l.inputs, j.takeStamp)
	}
	if err != nil {
		return nil, err
	}
	return l, j.readOutputs(ctx, l)
}

// checkPaths refuses those that lie in the output folder.
func (j *Job) checkPaths() error {
	for _, name := range j.request.Paths {
		l, err := j.stores.OutputDir(name) // a name that cannot be an output folder lies in none
		if _, isInside := j.dir.PathTo(l); err == nil && isInside {
			return refusef("%s lies in the output folder %s, which is never read as input", name, j.request.Dir)
		}
	}
	return nil
}

func namedFolders(named []storage.Location) (folders []namedFolder, _ error) {
	for _, l := range named {
		resolved, err := l.Store.Resolve(l)
		if err != nil {
			return nil, input.ReadError(l.String(), err)
		}
		folders = append(folders, namedFolder{strings.TrimSuffix(filepath.ToSlash(l.String()), "/") + "/", resolved})
	}
	return folders, nil
}

func (l *listing) addInput(part input.Part, folders []namedFolder) (err error) {
	in := &Input{File: task.File{Part: part, Path: part.Source}, Listed: part.Source}
	switch {
	case errors.Is(part.Err, input.ErrRead):
		return part.Err
	case part.IsStream:
		return refusef("%s is a stream, which cannot be read again or name an output: save it to a file", part.Source)
	case part.Err != nil && slices.ContainsFunc(folders, func(f namedFolder) bool { return path.Clean(f.prefix) == path.Clean(part.Source) }):
		if errors.Is(part.Err, errors.ErrUnsupported) {
			return refusef("%s: %w", part.Source, part.Err)
		}
		l.emptyFolders = append(l.emptyFolders, part.Source)
		return nil
	}
	// The links that a walk has followed keep their names.
	source := filepath.ToSlash(part.Source)
	if i := slices.IndexFunc(folders, func(f namedFolder) bool { return strings.HasPrefix(source, f.prefix) }); i >= 0 {
		in.resolved = folders[i].resolved.Join(source[len(folders[i].prefix):])
	} else if in.resolved, err = part.Location.Store.Resolve(part.Location); err != nil {
		return pipeline.ReadError(&in.File, err)
	}
	l.inputs = append(l.inputs, in)
	return nil
}

// takeStamp completes an input's stamp, and sets the text by which its receipt knows it.
func (j *Job) takeStamp(ctx context.Context, in *Input) error {
	text, err := in.fingerprint(ctx)
	if err != nil || text == "" { // its writer meets any error again, which then costs no other file its output
		text = j.nonce
	}
	in.Output.InputStamp = text
	if !in.Side.IsZero() {
		in.Output.InputStamp += " " + digest(fmt.Sprint(in.Side))
	}
	return ctx.Err()
}

func (in *Input) fingerprint(ctx context.Context) (string, error) {
	if in.Err != nil {
		return digest(in.Err.Error()), nil
	}
	file, err := in.Open(ctx)
	if err != nil {
		return "", err
	}
	defer file.Close()
	stamp, err := file.Stamp()
	if err != nil {
		return "", err
	}
	in.Stamp = stamp
	return in.Location.Store.Fingerprint(in.Location, stamp)
}

// nameOutputs also chooses the base, for a folder that has no mark yet.
func (j *Job) nameOutputs(l *listing, folders []namedFolder) (err error) {
	if l.mark == nil {
		if l.mark, err = j.newMark(l.inputs, folders); err != nil {
			return err
		}
	}
	if l.base, err = j.baseOf(l.mark); err != nil {
		return err
	}
	outside := func(name string) error {
		return fault.Advise(refusef("%s lies outside %s, whose names the output folder %s mirrors", name, l.base, j.request.Dir),
			"give it another output folder")
	}
	for _, folder := range folders {
		path, isInside := l.base.PathTo(folder.resolved)
		if !isInside {
			return outside(folder.prefix)
		}
		l.folders = append(l.folders, path)
	}
	for _, in := range l.inputs {
		var isInside bool
		if in.Source, isInside = l.base.PathTo(in.resolved); !isInside || in.Source == "" {
			return outside(in.Listed)
		}
		in.Output.Name = outputName(in.Source, l.mark.Options.Format)
	}
	l.inputs, err = withoutRepeats(l.inputs)
	return err
}

func (j *Job) newMark(inputs []*Input, named []namedFolder) (*mark, error) {
	var folders []storage.Location
	for _, folder := range named {
		folders = append(folders, folder.resolved)
	}
	for _, in := range inputs {
		above, _ := in.resolved.Parent()
		folders = append(folders, above)
	}
	if len(folders) == 0 {
		return nil, refusef("there is no input")
	}
	base, err := commonFolder(folders)
	if err != nil {
		return nil, err
	}
	m := &mark{Version: version, Options: j.request.Options}
	m.Base, err = storedBase(base, j.dir)
	return m, err
}
