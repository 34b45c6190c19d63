package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/storage"
)

// A listed is a file that a path has led to, before it is known whether it is read.
type listed struct {
	Part
	neighbour
	beneath string // its path in the folder that was named, if one was
	folder  *folder
	way
	isRepeat bool // its content is read by another name
}

func (f *listed) place() place { return place{f.beneath, f.Source} }

// A folder is one that was named.
type folder struct {
	name    string
	hasFile bool // that is read, here or by another way
	// tables has the error of each lakehouse table by its path in the folder, until it has been given.
	tables map[string]error
}

// A lister finds the files of some paths.
type lister struct {
	*Reader
	client func() *storage.Client
	found  []*listed
	// extra are files that were not named, but may describe one that was.
	extra []*listed
}

func (l *lister) list(name string) error {
	if storage.IsURL(name) {
		return l.listURL(name)
	}
	if name == "-" {
		l.found = append(l.found, &listed{Part: Part{Source: name, Size: -1}})
		return nil
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return storage.RedactError(err)
	case info.IsDir():
		f := &folder{name: name}
		l.walk(f, name, "", way{real: realPath(name)}, []fs.FileInfo{info})
		l.found = append(l.found, &listed{folder: f})
	case info.Mode().IsRegular():
		return l.addNamed(partOfFile(name, info))
	default:
		l.found = append(l.found, &listed{Part: Part{Source: name, Size: -1}})
	}
	return nil
}

// listURL treats a prefix as a folder.
func (l *lister) listURL(url string) error {
	listing, err := l.client().List(l.ctx, url)
	switch {
	case errors.Is(err, storage.ErrUnusable), errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", listing.Name, err)
	case err != nil:
		return readError(listing.Name, err)
	case listing.Prefix == "":
		return l.addNamed(partOf(listing.Objects[0]))
	}
	f, outputDir := &folder{name: listing.Name}, strings.TrimSuffix(l.opts.OutputDir, "/")
	isMarked := map[string]bool{}
	for _, object := range listing.Objects {
		if dir, isMark := outputFolderOf(strings.TrimPrefix(object.Name(), listing.Prefix)); isMark {
			isMarked[dir] = true
		}
	}
	for _, object := range listing.Objects {
		beneath := strings.TrimPrefix(object.Name(), listing.Prefix)
		switch _, isOwn := storage.PathUnder(outputDir, object.Name()); {
		case isOwn:
		case liesInAny(isMarked, beneath):
			l.skip(object.Name())
		default:
			l.addWalked(f, partOf(object), beneath, way{real: object.Name()})
		}
	}
	l.found = append(l.found, &listed{folder: f})
	return nil
}

func liesInAny(folders map[string]bool, name string) bool {
	for name = path.Dir(name); len(folders) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if folders[name] {
			return true
		}
	}
	return false
}

func partOfFile(name string, info fs.FileInfo) Part {
	return Part{Source: name, Size: info.Size(), Modified: info.ModTime()}
}

func partOf(object *storage.Object) Part {
	return Part{Source: object.Name(), Size: object.Size, object: object}
}

// walk follows links, but not back into one of the folders above, nor into an output folder.
func (l *lister) walk(f *folder, dir, beneath string, here way, above []fs.FileInfo) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.hasFile = true
		l.found = append(l.found, &listed{Part: Part{Source: dir, Err: readError(dir, err)}})
	}
	for _, e := range entries {
		name, inner := strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator)+e.Name(), path.Join(beneath, e.Name())
		info, err := os.Stat(name)
		there := here.to(e)
		switch {
		case (e.IsDir() || e.Type()&fs.ModeSymlink != 0) && l.opts.OutputDir != "" && storage.Holds(l.opts.OutputDir, name):
		case hidden(e.Name()) || l.excludes(place{inner, name}):
			l.noteTable(f, place{inner, name})
			l.skip(name)
		case err != nil && e.Type()&fs.ModeSymlink != 0:
			l.addWalked(f, Part{Source: name, Err: err}, inner, there) // a link that leads nowhere will do so again
		case err != nil:
			l.addWalked(f, Part{Source: name, Err: readError(name, err)}, inner, there)
		case info.Mode().IsRegular():
			l.addWalked(f, partOfFile(name, info), inner, there)
		case info.IsDir() && isOutputFolder(name):
			l.skip(name)
		case info.IsDir() && !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			l.walk(f, name, inner, there.into(), append(above, info))
		default:
			l.skip(name)
		}
	}
}

func isOutputFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, filepath.FromSlash(storage.MarkFile)))
	return err == nil
}

func (l *lister) addWalked(f *folder, p Part, beneath string, w way) {
	l.noteTable(f, place{beneath, p.Source})
	p.Walked = p.Err == nil
	file := l.newListed(p)
	file.folder, file.beneath, file.way = f, beneath, w
	if hidden(beneath) || l.excludes(file.place()) {
		file.open = nil
	}
	l.found = append(l.found, file)
}

// addNamed also looks for the answers beside a judge's input.
func (l *lister) addNamed(p Part) error {
	l.found = append(l.found, l.newListed(p))
	if !hasEnding(p.Source, ".in") {
		return nil
	}
	base := path.Base(filepath.ToSlash(p.Source))
	for _, ending := range []string{".out", ".ans"} {
		name := strings.TrimSuffix(base, path.Ext(base)) + ending
		if l.excludes(place{name, strings.TrimSuffix(p.Source, base) + name}) {
			continue
		}
		answers, err := l.beside(p, name)
		if err == nil {
			l.extra = append(l.extra, l.newListed(answers))
		} else if !errors.Is(err, fs.ErrNotExist) && !storage.IsDenial(err) {
			return readError(name, err)
		}
	}
	return nil
}

// beside finds a file by its path from the folder of another.
func (l *lister) beside(p Part, name string) (Part, error) {
	if p.IsRemote() {
		other, err := p.object.Beside(l.ctx, name)
		if err != nil {
			return Part{}, err
		}
		return partOf(other), nil
	}
	if !filepath.IsAbs(name) {
		dir, _ := filepath.Split(p.Source)
		name = dir + filepath.FromSlash(strings.TrimPrefix(name, "./"))
	}
	info, err := os.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Part{}, err
	}
	return partOfFile(name, info), nil
}

func (l *lister) newListed(p Part) *listed {
	file := &listed{Part: p, neighbour: neighbour{name: filepath.ToSlash(p.Source), size: p.Size}}
	if p.Err == nil && mayDescribe(file.name) {
		file.open = func() (io.ReadCloser, error) { return l.openSide(p) }
	}
	return file
}

// openSide reads a small file at once, so that any error is one of reading.
func (l *lister) openSide(p Part) (io.ReadCloser, error) {
	file, err := p.Open(l.ctx)
	if err != nil {
		return nil, readError(p.Source, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(io.NewSectionReader(file, 0, math.MaxInt64), maxSideFile+1))
	if err != nil {
		return nil, readError(p.Source, err)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// settle gives the reader the files that are to be read.
func (l *lister) settle() {
	var neighbours []*neighbour
	for _, file := range slices.Concat(l.found, l.extra) {
		neighbours = append(neighbours, &file.neighbour)
	}
	pairUp(neighbours)
	inParallel(neighbours, func(f *neighbour) bool { return !f.isSide && !isYAML(f.name) && len(f.describers) > 0 }, (*neighbour).readSides)
	l.findPictures()
	l.findEmptyShards()
	l.findRepeats()
	for _, file := range l.found {
		switch f := file.folder; {
		case file.Source == "" && !f.hasFile: // the end of a folder
			l.add(Part{Source: f.name, Err: fmt.Errorf("the folder %w", errNoGrid)})
		case file.Source != "" && !file.isSide:
			l.settleFile(file)
		}
	}
}

// findEmptyShards lets a named file without records be skipped among others, as when a shell has expanded part-*.json.
func (l *lister) findEmptyShards() {
	small := map[*neighbour]*listed{}
	for _, file := range l.found {
		if len(l.found) > 1 && file.folder == nil && file.Err == nil && file.Size >= 0 && file.Size < headSize && !file.isSide && len(file.sides) == 0 {
			small[&file.neighbour] = file
		}
	}
	inParallel(slices.Collect(maps.Keys(small)), func(*neighbour) bool { return true }, func(n *neighbour) {
		file, opts := small[n], l.opts
		opts.KeepFields = ""
		alone, _ := Open(nil, opts) // the options have been checked
		alone.ctx, alone.files = l.ctx, []Part{file.Part}
		for first := range alone.All() {
			file.Walked = errors.As(first.Err, new(*field.NoRecords))
			break
		}
	})
}

// findPictures turns each map whose picture has not been listed into that picture.
func (l *lister) findPictures() {
	for _, file := range l.found {
		if !errors.Is(file.err, errNoPicture) {
			continue
		}
		picture, err := l.beside(file.Part, file.picture)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			file.err = fmt.Errorf("the map's picture %.200q is missing", file.picture)
		case err != nil:
			file.err = readError(file.picture, err)
		default:
			file.Part, file.sides, file.err = picture, []Side{file.side}, nil
			file.beneath = path.Join(path.Dir(file.beneath), path.Base(file.picture))
		}
	}
}

func (l *lister) settleFile(file *listed) {
	p := file.Part
	if file.isRepeat {
		if file.folder != nil {
			file.folder.hasFile = true
		}
		l.skip(p.Source)
		return
	}
	if file.folder != nil {
		if l.refuseInTable(file) {
			return
		}
		var isRead bool
		isBadMap := file.err != nil && isYAML(file.name)
		isRead, p.Included = l.chooses(file.place(), false)
		if standIn, isWanted := l.standInAt(file.place(), false); standIn.err != nil {
			isRead, file.err = isWanted, standIn.err
		}
		if !isRead && !isBadMap {
			l.skip(p.Source)
			return
		}
		file.folder.hasFile = true
	}
	if p.Err == nil && file.err != nil {
		p.Err, p.Size = file.err, 0
	}
	for _, p.Side = range file.sidesOrNone() {
		l.add(p)
	}
}

func (r *Reader) add(p Part) {
	r.files = append(r.files, p)
	switch {
	case r.size < 0 || p.Size < 0:
		r.size = -1
	case p.Layout == Whole:
		r.size += p.Size
	default:
		r.size += p.End - p.Start
	}
}
