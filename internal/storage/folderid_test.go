package storage

import (
	"testing"
	"time"
)

func TestWhichFoldersAreTakenForTheSame(t *testing.T) {
	now := time.Now()
	told := FolderID{Name: "/data", Inode: 7, Modified: now.Add(-2 * time.Hour)}
	for _, c := range []struct {
		name string
		here FolderID
		want bool
	}{
		{"another mount", FolderID{"/home/me", 7, told.Modified}, true},
		{"a change that the other host has not seen yet", FolderID{"/home/me", 7, now}, true},
		{"the same inode on another disk", FolderID{"/data", 7, now.Add(-time.Hour)}, false},
		{"a copy with its times", FolderID{"/data", 8, told.Modified}, false},
		{"a folder that cannot be read", FolderID{Name: "/data"}, false},
	} {
		if got := told.Matches(c.here); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
