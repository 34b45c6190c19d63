package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"strings"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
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
	name     string
	location storage.Location
	hasFile  bool // that is read, here or by another way
	// tables has the error of each lakehouse table by its path in the folder, until it has been given.
	tables map[string]error
}

// A lister finds the files of some paths.
type lister struct {
	*Reader
	outputDir string // resolved, or empty
	found     []*listed
	// extra are files that were not named, but may describe one that was.
	extra []*listed
}

func (l *lister) list(name string) error {
	if name == "-" {
		l.found = append(l.found, &listed{Part: Part{Source: name, Stamp: storage.Stamp{Size: -1}, IsStream: true}})
		return nil
	}
	var start storage.Entry
	var f *folder
	location, err := l.stores.Locate(name)
	if err == nil {
		name = location.String()
		err = location.Store.Walk(l.ctx, location, func(e storage.Entry) bool {
			if f != nil {
				return l.visit(f, e)
			}
			start, f = e, &folder{name: name, location: location}
			return true
		})
	}
	switch {
	case errors.Is(err, storage.ErrUnusable), errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", stores.Redact(name), err)
	case err != nil:
		return ReadError(name, err)
	case start.Kind != storage.Folder:
		return l.addNamed(start)
	}
	l.folders = append(l.folders, location)
	l.found = append(l.found, &listed{folder: f})
	return nil
}

func partOf(e storage.Entry) Part {
	return Part{Source: e.Location.String(), Location: e.Location, Stamp: e.Stamp, IsStream: e.Kind == storage.Special}
}

// visit takes something that lies in a folder, and reports whether the walk is to enter it.
func (l *lister) visit(f *folder, e storage.Entry) (enter bool) {
	p := partOf(e)
	here := place{e.Beneath, p.Source}
	switch {
	case e.Kind == storage.Folder && e.Err != nil:
		f.hasFile, p.Err = true, ReadError(p.Source, e.Err)
		l.found = append(l.found, &listed{Part: p})
	case l.outputDir != "" && strings.HasPrefix(e.Target+"/", strings.TrimSuffix(l.outputDir, "/")+"/"):
	case hidden(e.Beneath) || l.excludes(here):
		l.noteTable(f, here)
		l.skip(p.Source)
	case e.IsInOutput, e.Kind == storage.Special:
		l.skip(p.Source)
	case e.Kind == storage.Folder:
		return true
	default:
		l.addWalked(f, e)
	}
	return false
}

func (l *lister) addWalked(f *folder, e storage.Entry) {
	p := partOf(e)
	l.noteTable(f, place{e.Beneath, p.Source})
	p.Walked, p.Err = e.Err == nil, e.Err
	if e.Err != nil && e.Kind != storage.BrokenLink { // a link that leads nowhere will do so again
		p.Err = ReadError(p.Source, e.Err)
	}
	file := l.newListed(p, e)
	file.folder = f
	l.found = append(l.found, file)
}

// addNamed also looks for the answers beside a judge's input.
func (l *lister) addNamed(e storage.Entry) error {
	p := partOf(e)
	l.found = append(l.found, l.newListed(p, e))
	if p.IsStream || !hasEnding(p.Source, ".in") {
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
			l.extra = append(l.extra, l.newListed(answers, storage.Entry{}))
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrDenied) {
			return ReadError(name, err)
		}
	}
	return nil
}

// beside finds a file by its path from the folder of another.
func (l *lister) beside(p Part, name string) (Part, error) {
	store := p.Location.Store
	location, isInStore := store.Beside(p.Location, name)
	if !isInStore {
		return Part{}, fs.ErrNotExist
	}
	e, err := store.Stat(l.ctx, location)
	if err == nil && e.Kind != storage.Regular {
		err = fs.ErrNotExist
	}
	return partOf(e), err
}

func (l *lister) newListed(p Part, e storage.Entry) *listed {
	file := &listed{Part: p, neighbour: neighbour{name: filepath.ToSlash(p.Source), size: p.Size}}
	file.beneath, file.way = e.Beneath, way{real: e.Real, target: e.Target, isLinked: e.IsLinked}
	if p.Err == nil && !p.IsStream && mayDescribe(file.name) {
		file.open = func() (io.ReadCloser, error) { return l.openSide(p) }
	}
	return file
}

// openSide reads a small file at once, so that any error is one of reading.
func (l *lister) openSide(p Part) (io.ReadCloser, error) {
	file, err := p.Open(l.ctx)
	if err != nil {
		return nil, ReadError(p.Source, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(io.NewSectionReader(file, 0, math.MaxInt64), maxSideFile+1))
	if err != nil {
		return nil, ReadError(p.Source, err)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}
