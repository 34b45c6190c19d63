package input

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/snakeq/snakeq/internal/base/field"
)

// This file decides which of the files that have been listed are read.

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
	l.files = make([]Part, 0, len(l.found))
	for _, file := range l.found {
		switch f := file.folder; {
		case file.Source == "" && !f.hasFile: // the end of a folder
			l.add(Part{Source: f.name, Location: f.location, Err: fmt.Errorf("the folder %w", errNoGrid)})
		case file.Source != "" && !file.isSide:
			l.settleFile(file)
		}
	}
}

// findEmptyShards lets a named file without records be skipped among others, as when a shell has expanded part-*.json.
func (l *lister) findEmptyShards() {
	small := map[*neighbour]*listed{}
	for _, file := range l.found {
		if len(l.found) > 1 && file.mayBeEmptyShard() {
			small[&file.neighbour] = file
		}
	}
	inParallel(slices.Collect(maps.Keys(small)), func(*neighbour) bool { return true }, func(n *neighbour) {
		file, opts := small[n], l.opts
		opts.KeepFields = ""
		alone, _ := OpenPart(l.ctx, file.Part, opts) // the options have been checked
		for first := range alone.All() {
			file.Walked = errors.As(first.Err, new(*field.NoRecords))
			break
		}
	})
}

func (f *listed) mayBeEmptyShard() bool {
	isNamedFile := f.folder == nil && f.Err == nil
	isSmall := 0 <= f.Size && f.Size < headSize
	return isNamedFile && isSmall && !f.isSide && len(f.sides) == 0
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
			file.err = ReadError(file.picture, err)
		default:
			file.Part, file.sides, file.err = picture, []Side{file.side}, nil
			if resolved, err := picture.Location.Store.Resolve(picture.Location); err == nil && file.folder == nil {
				file.real = resolved.String()
			}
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
	if r.size < 0 || p.Size < 0 {
		r.size = -1
	} else {
		r.size += p.Bytes()
	}
}
