package outdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/pipeline"
	"github.com/snakeq/snakeq/internal/storage"
)

// An Input is a file of a job. Its Source is relative to the base.
type Input struct {
	task.File
	Output task.Output
	// Listed is its name as the job's paths have led to it.
	Listed string

	place   place
	receipt *Receipt // nil until it is done
}

// A listing is what a job's paths and its output folder hold at one moment.
type listing struct {
	mark   *mark // without an id, if the folder has none yet
	inputs []*Input
	// folders are those of the paths, from the base. It is "" itself.
	folders      []string
	emptyFolders []string
	skipped      int
	notes        input.Notes
	// visible are the visible files of the output folder, but for those in output folders of their own.
	visible []string
}

// A namedFolder is a path of the job that is a folder, or a prefix.
type namedFolder struct {
	prefix string // of the sources of its files
	place  place
}

// list changes nothing.
func (j *Job) list(ctx context.Context) (*listing, error) {
	m, err := findMark(ctx, j.storage, j.request.Dir)
	if err != nil {
		return nil, err
	}
	if wanted := j.request.Options; m != nil && m.Options.String() != wanted.String() {
		return nil, fault.Advise(refusef("the output folder %s was begun with %s, and this has %s", j.request.Dir, m.Options, wanted),
			"give the same options, or another folder")
	}
	reader, err := input.OpenContext(storage.WithClient(ctx, j.storage), j.request.Paths, j.request.Input)
	if err != nil && !errors.Is(err, input.ErrRead) {
		return nil, refusef("%w", err)
	} else if err != nil {
		return nil, err
	}
	l, parts := &listing{mark: m, skipped: reader.Skipped(), notes: reader.Notes()}, reader.Files()
	folders, err := j.namedFolders(parts)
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

func (j *Job) namedFolders(parts []input.Part) (folders []namedFolder, _ error) {
	for _, name := range j.request.Paths {
		separator := string(filepath.Separator)
		if storage.Holds(j.dir, name) {
			return nil, refusef("%s lies in the output folder %s, which is never read as input", name, j.request.Dir)
		}
		var isFolder bool
		if storage.IsURL(name) {
			separator = "/"
			isFolder = slices.ContainsFunc(parts, func(p input.Part) bool {
				return strings.HasPrefix(p.Source, strings.TrimSuffix(name, "/")+"/") || p.Source == name && !p.IsRemote()
			})
		} else if info, err := os.Stat(name); err == nil {
			isFolder = info.IsDir()
		}
		if !isFolder {
			continue
		}
		where, err := placeOf(name)
		if err != nil {
			return nil, err
		}
		folders = append(folders, namedFolder{strings.TrimSuffix(name, separator) + separator, where})
	}
	return folders, nil
}

func (l *listing) addInput(part input.Part, folders []namedFolder) (err error) {
	in := &Input{File: task.File{Part: part, Path: part.Source}, Listed: part.Source}
	switch {
	case errors.Is(part.Err, input.ErrRead):
		return part.Err
	case part.Size < 0 && !part.IsRemote():
		return refusef("%s is a stream, which cannot be read again or name an output: save it to a file", part.Source)
	case part.Err != nil && slices.ContainsFunc(folders, func(f namedFolder) bool { return path.Clean(f.prefix) == path.Clean(part.Source) }):
		if errors.Is(part.Err, errors.ErrUnsupported) {
			return refusef("%s: %w", part.Source, part.Err)
		}
		l.emptyFolders = append(l.emptyFolders, part.Source)
		return nil
	}
	// The links that a walk has followed keep their names.
	i := slices.IndexFunc(folders, func(f namedFolder) bool { return strings.HasPrefix(part.Source, f.prefix) })
	if i >= 0 && !storage.IsURL(part.Source) {
		in.place = placeOnDisk(folders[i].place.onDisk(), part.Source[len(folders[i].prefix):])
	} else if in.place, err = placeOf(part.Source); err != nil {
		return pipeline.ReadError(&in.File, err)
	}
	l.inputs = append(l.inputs, in)
	return nil
}

// takeStamp completes an input's stamp, and sets the text by which its receipt knows it.
func (j *Job) takeStamp(ctx context.Context, in *Input) error {
	text, err := in.stampText(ctx)
	if err != nil || text == "" { // its writer meets any error again, which then costs no other file its output
		text = j.nonce
	}
	in.Output.InputStamp = text
	if !in.Side.IsZero() {
		in.Output.InputStamp += " " + digest(fmt.Sprint(in.Side))
	}
	return ctx.Err()
}

func (in *Input) stampText(ctx context.Context) (_ string, err error) {
	var file storage.File
	switch {
	case in.Err != nil:
		return digest(in.Err.Error()), nil
	case in.IsRemote():
		file, err = in.Open(ctx)
	default:
		file, err = storage.Open(in.Listed) // it may be one that is still arriving
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	stamp, err := file.Stamp()
	if err != nil {
		return "", err
	}
	in.SetStamp(stamp)
	switch {
	case in.IsRemote() && stamp.ETag == "": // nothing would show that another file has taken its place
		return "", nil
	case stamp.CoversAll():
		return stamp.Text(), nil
	}
	// Shards of one shape have one size, and archives give them one time.
	identity, err := storage.Identity(in.Listed)
	return stamp.Text() + " " + identity, err
}

// nameOutputs also chooses the base, for a folder that has no mark yet.
func (j *Job) nameOutputs(l *listing, folders []namedFolder) (err error) {
	if l.mark == nil {
		if l.mark, err = j.newMark(l.inputs, folders); err != nil {
			return err
		}
	}
	base := l.mark.base(j.dir)
	outside := func(name string) error {
		return fault.Advise(refusef("%s lies outside %s, whose names the output folder %s mirrors", name, cmp.Or(base, "/"), j.request.Dir),
			"give it another output folder")
	}
	for _, folder := range folders {
		path, isInside := base.pathThroughLinks(folder.place)
		if !isInside {
			return outside(folder.prefix)
		}
		l.folders = append(l.folders, path)
	}
	for _, in := range l.inputs {
		var isInside bool
		if in.Source, isInside = base.pathThroughLinks(in.place); !isInside || in.Source == "" {
			return outside(in.Listed)
		}
		if plain, err := url.PathUnescape(in.Source); err == nil && base.isOnWeb() {
			in.Source = plain
		}
		in.Output.Name = outputName(in.Source, l.mark.Options.Format)
	}
	l.inputs, err = withoutRepeats(l.inputs)
	return err
}

func (j *Job) newMark(inputs []*Input, named []namedFolder) (*mark, error) {
	var folders []place
	for _, folder := range named {
		folders = append(folders, folder.place)
	}
	for _, in := range inputs {
		above, _ := in.place.parent()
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
