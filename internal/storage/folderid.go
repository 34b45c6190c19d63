package storage

import "time"

// A FolderID lets a process on another host, or in another container, tell whether it has the same folder.
// It is only a guess, which the stamps of the files then check.
type FolderID struct {
	// Name is all that is known of a prefix. A folder on disk may have another one in each mount.
	Name string `json:"name"`
	// Inode and Modified are those of a folder on disk.
	Inode    uint64    `json:"inode,omitzero"`
	Modified time.Time `json:"modified,omitzero"`
}

// maxLag is how long another host may take to see a change, since a network file system keeps what it has read.
const maxLag = time.Minute

// Matches compares the ID that another process has told of a folder on disk with one that was just taken here.
func (told FolderID) Matches(here FolderID) bool {
	if told.Inode == 0 {
		return false // that process could not read its folder
	}
	hasJustChanged := here.Modified.After(told.Modified) && time.Since(here.Modified) < maxLag
	return here.Inode == told.Inode && (here.Modified.Equal(told.Modified) || hasJustChanged)
}
