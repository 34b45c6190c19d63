package remote

import (
	"path"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
)

// NewEntry returns that of an object.
func NewEntry(at storage.Location, stamp storage.Stamp) storage.Entry {
	name := at.String()
	return storage.Entry{Location: at, Stamp: stamp, Real: name, Target: name}
}

// Visit is the end of a Store.Walk. It takes the one object that start names, or else all that lie beneath start.
func Visit(start storage.Location, objects []storage.Entry, visit func(storage.Entry) bool) {
	if len(objects) == 1 && objects[0].Location.Path == start.Path {
		visit(objects[0])
		return
	}
	folder := NewEntry(start, storage.Stamp{})
	folder.Kind = storage.Folder
	if !visit(folder) {
		return
	}
	isMarked := map[string]bool{}
	for i := range objects {
		e := &objects[i]
		e.Beneath = strings.TrimPrefix(e.Location.Path, start.Prefix())
		if dir, isMark := storage.MarkedFolder(e.Beneath); isMark {
			isMarked[dir] = true
		}
	}
	slices.SortFunc(objects, func(a, b storage.Entry) int { return compareAsFolders(a.Beneath, b.Beneath) })
	for _, e := range objects {
		e.IsInOutput = liesInAny(isMarked, e.Beneath)
		visit(e)
	}
}

func liesInAny(folders map[string]bool, name string) bool {
	for name = path.Dir(name); len(folders) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if folders[name] {
			return true
		}
	}
	return false
}

// compareAsFolders puts a/b before a.txt, as a walk on disk does. S3 has them the other way round.
func compareAsFolders(a, b string) int {
	for a != "" || b != "" {
		var partOfA, partOfB string
		partOfA, a, _ = strings.Cut(a, "/")
		partOfB, b, _ = strings.Cut(b, "/")
		if partOfA != partOfB {
			return strings.Compare(partOfA, partOfB)
		}
	}
	return 0
}

// NewListProgress returns a function that is told of more objects, and logs now and then how many there are.
func (c *Client) NewListProgress(prefix storage.Location) func(more int) {
	objects, throttle := 0, timing.ThrottleFromNow(5*c.Timings.Beat)
	return func(more int) {
		objects += more
		throttle.Do(func() { c.Log.Info("still listing", "prefix", prefix.String(), "objects", objects) })
	}
}
