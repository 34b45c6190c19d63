package input

import "slices"

// Names are the first few of some files, in the order of their names. Unused places are empty.
type Names = [5]string

// AddName keeps a name, if it is among the first.
func AddName(names *Names, name string) {
	const longest = 256
	name = name[:min(len(name), longest)]
	if name != "" && !slices.Contains(names[:], name) {
		all := append(ListNames(*names), name)
		slices.Sort(all)
		copy(names[:], all)
	}
}

// ListNames returns the names without the unused places.
func ListNames(names Names) []string {
	return slices.DeleteFunc(names[:], func(name string) bool { return name == "" })
}

// Notes name the files that a job's summary should mention. It is an unnamed type, so that it is the same one as enqueue.Notes.
type Notes = struct {
	// Skipped lie in a folder or an archive, and were not read.
	Skipped Names
	// OtherNumbers have a grid that is invalid because a cell is another number than 0 and 1.
	OtherNumbers Names
	// Commented have a comment that may hold a grid or an answer. It was skipped.
	Commented Names
}

// AddNotes joins other notes to some.
func AddNotes(n *Notes, other Notes) {
	for i := range other.Skipped {
		AddName(&n.Skipped, other.Skipped[i])
		AddName(&n.OtherNumbers, other.OtherNumbers[i])
		AddName(&n.Commented, other.Commented[i])
	}
}

// Notes may be called while All runs.
func (r *Reader) Notes() Notes {
	r.noting.Lock()
	defer r.noting.Unlock()
	return r.notes
}

// Skipped returns how many files of folders and archives were skipped.
func (r *Reader) Skipped() int { return int(r.skipped.Load()) }

func (r *Reader) note(change func(*Notes)) {
	r.noting.Lock()
	defer r.noting.Unlock()
	change(&r.notes)
}

func (r *Reader) skip(name string) {
	r.skipped.Add(1)
	r.note(func(n *Notes) { AddName(&n.Skipped, name) })
}
