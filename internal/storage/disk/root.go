package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/snakeq/snakeq/internal/storage"
)

// ResolveRoot needs a folder that exists.
func (Store) ResolveRoot(l storage.Location) (storage.Location, error) {
	resolved, err := followLinks(l)
	if err != nil {
		return l, storage.Cause(err)
	}
	if stat(resolved).Kind != storage.Folder {
		return l, errors.New("it is no folder")
	}
	return resolved, nil
}

// PathInRoot follows any links.
func (Store) PathInRoot(root, file storage.Location) (string, error) {
	resolved, err := followLinks(file)
	if err != nil {
		return "", err
	}
	if path, isInside := root.TextTo(resolved); isInside {
		return path, nil
	}
	if plain, _ := filepath.Abs(file.String()); filepath.ToSlash(plain) != resolved.String() {
		return "", fmt.Errorf("%s leads through a link to %s, outside the data root %s: choose a higher one", file, resolved, root)
	}
	return "", storage.OutsideRoot(root, file)
}

// Identify leaves out the device, whose number differs between hosts.
func (Store) Identify(folder storage.Location) storage.FolderID {
	id := storage.FolderID{Name: folder.String()}
	if info, err := os.Stat(id.Name); err == nil {
		id.Inode, _ = inodeOf(id.Name) // after an error it is 0, which matches no folder
		id.Modified = info.ModTime()
	}
	return id
}

// openInRoot follows no link out of the root.
func openInRoot(l storage.Location, listed storage.Stamp) (*file, error) {
	if listed.ETag != "" || listed.Size < 0 {
		return nil, storage.OtherStore(l.Root)
	}
	// The folder is opened anew, since a mount may have replaced it.
	root, err := os.OpenRoot(l.Root.String())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := open(filepath.FromSlash(l.PathInRoot), root.Stat, root.Open)
	switch cause := storage.Cause(err); {
	case err == nil, errors.Is(err, storage.ErrNotRegular):
		return f, err
	case escapes(cause):
		return nil, fmt.Errorf("it is, or leads through, an absolute link or a place outside the data root %s: choose a higher one", l.Root)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w, in the data root %s; unless it has been removed, that root differs from the submitter's --data-root",
			cause, l.Root)
	default:
		return nil, fmt.Errorf("%w, in the data root %s", cause, l.Root)
	}
}

// escapes reports whether os.Root has refused a path for where it leads. os does not export that error.
func escapes(cause error) bool { return cause.Error() == "path escapes from parent" }

// FindWritable looks only at the first few folders.
func (s Store) FindWritable(root storage.Location) string {
	const most = 2000
	found := 0
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		name := s.Join(root, folders[0]).String()
		if canWrite(name) {
			return folders[0]
		}
		if found >= most {
			continue
		}
		entries, _ := os.ReadDir(name) // a folder that cannot be read has none
		for _, entry := range entries {
			if entry.IsDir() && found < most {
				folders = append(folders, path.Join(folders[0], entry.Name()))
				found++
			}
		}
	}
	return ""
}
