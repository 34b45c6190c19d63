package input

import (
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"slices"
)

// This file sees to it that each file counts once, however many ways lead to it.

// A way is how a walk has come to a file.
type way struct {
	// These are as in a storage.Entry.
	real, target string
	isLinked     bool
}

// findRepeats marks each file that stands beside its original, and each that a walk has found although it is read by another way.
// Files that are only named outright are read as often as they are named, and two links to one file are two files.
func (l *lister) findRepeats() {
	files := slices.DeleteFunc(slices.Clone(l.found), func(f *listed) bool { return f.Source == "" })
	l.findCopies(files)
	if !slices.ContainsFunc(files, func(f *listed) bool { return f.folder != nil }) {
		return
	}
	files = slices.DeleteFunc(files, func(f *listed) bool { return !l.isRead(f) })
	slices.SortStableFunc(files, func(a, b *listed) int { return a.indirection() - b.indirection() })
	first := map[string]*listed{}
	for _, file := range files {
		if file.folder == nil {
			first[file.real] = file
			continue
		}
		other := cmp.Or(first[file.real], first[file.target])
		if other == nil {
			first[file.real] = file
		}
		file.isRepeat = other != nil && reflect.DeepEqual(other.sides, file.sides) // two maps may share a picture
	}
}

// indirection orders the ways to one file, of which the first is taken.
func (f *listed) indirection() int {
	switch {
	case f.folder == nil:
		return 0
	case !f.isLinked:
		return 1
	}
	return 2
}

func (l *lister) isRead(file *listed) bool {
	if file.isRepeat || file.isSide || file.Err != nil || file.Size < 0 {
		return false
	}
	isChosen, _ := l.chooses(file.place(), false)
	return isChosen || file.folder == nil
}

// findCopies marks the backups and the stand-ins whose originals are listed too. A shell's * names those outright.
// So it does the files that Exclude is meant for.
func (l *lister) findCopies(files []*listed) {
	var isListed map[string]bool
	for _, file := range files {
		name := filepath.ToSlash(file.Source)
		original := cmp.Or(standInOf(name).original, backupOf(name))
		if file.folder == nil && len(files) > 1 && l.exclude.matchPrinted(name) {
			file.isRepeat = true
		}
		if original == "" || file.folder != nil && l.includesByName(file.place()) {
			continue
		}
		if isListed == nil {
			isListed = namesAndFolders(files)
		}
		file.isRepeat = file.isRepeat || isListed[path.Clean(original)]
	}
}

func namesAndFolders(files []*listed) map[string]bool {
	all := map[string]bool{}
	for _, file := range files {
		for name := path.Clean(filepath.ToSlash(file.Source)); !all[name]; name = path.Dir(name) {
			all[name] = true
		}
	}
	return all
}
