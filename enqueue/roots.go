package enqueue

import (
	"slices"

	"github.com/snakeq/snakeq/internal/batch/fleet"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
)

func dataRootOf(w fleet.Worker) *storage.FolderID   { return w.DataRoot }
func outputRootOf(w fleet.Worker) *storage.FolderID { return w.OutputRoot }

// findRoot returns this process's name for the root of the first worker that has one above a location, or "".
func findRoot(workers []fleet.Worker, rootOf func(fleet.Worker) *storage.FolderID, in *stores.Set, inner storage.Location) string {
	for _, w := range workers {
		if told := rootOf(w); told != nil && w.Batch == "" && inner.Store != nil {
			if root, isFound := in.FindFolder(*told, inner); isFound {
				return root.String()
			}
		}
	}
	return ""
}

// firstFile returns a location without a store if no part can be opened.
func firstFile(parts []input.Part) storage.Location {
	if i := slices.IndexFunc(parts, func(p input.Part) bool { return p.Err == nil && !p.IsStream }); i >= 0 {
		return parts[i].Location
	}
	return storage.Location{}
}

// topOf returns the highest root that holds a file.
func topOf(file storage.Location) string {
	if file.Store != nil {
		file, _ = file.Store.Resolve(file) // sharing the file meets any error
	}
	return file.Top
}
