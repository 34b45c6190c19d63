package storage

import (
	"context"
	"net/url"
	"strings"
)

// A Location is where a file or a folder is, in any store.
type Location struct {
	Store Store
	// Top is the part of its name above which nothing lies, such as "s3://bucket/" or "/". It is empty for a relative name.
	Top string
	// Path is the rest, as the store spells it.
	Path string
	// User and Query are the secrets of a URL.
	User  *url.Userinfo
	Query string

	// Root is set for a file that a task names. PathInRoot is then the path that the task gives.
	Root       *Location
	PathInRoot string
}

// String returns its name, which has nothing secret.
func (l Location) String() string { return l.Top + l.Path }

// Open opens a file as Store.Open does.
func (l Location) Open(ctx context.Context, listed Stamp) (File, error) {
	return l.Store.Open(ctx, l, listed)
}

// Join returns what a path with slashes leads to from a folder.
func (l Location) Join(path string) Location { return l.Store.Join(l, path) }

// Confine is Join for a data root. Opening the result opens nothing outside the root, whatever the path says.
func (l Location) Confine(path string) Location {
	file := l.Join(path)
	file.Root, file.PathInRoot = &l, path
	return file
}

// Prefix returns what the paths of all beneath a folder begin with.
func (l Location) Prefix() string {
	if l.Path == "" {
		return ""
	}
	return strings.TrimSuffix(l.Path, "/") + "/"
}

// Parent returns the folder above a resolved location. It reports false at the top.
func (l Location) Parent() (Location, bool) {
	hasParent := l.Path != ""
	l.Path = l.Path[:max(strings.LastIndexByte(l.Path, '/'), 0)]
	return l, hasParent
}

// PathTo returns the path from a resolved folder to a resolved location of any store. It is empty for the folder itself.
func (l Location) PathTo(inner Location) (path string, isInside bool) {
	if l.Store != inner.Store {
		return "", false
	}
	return l.Store.PathTo(l, inner)
}

// TextTo is PathTo by the text of the names alone.
func (l Location) TextTo(inner Location) (path string, isInside bool) {
	if l.Top != inner.Top {
		return "", false
	}
	if inner.Path == strings.TrimSuffix(l.Path, "/") {
		return "", true
	}
	return strings.CutPrefix(inner.Path, l.Prefix())
}

// An Entry is something that a store has listed.
type Entry struct {
	Location Location
	Kind     Kind
	// Stamp has what the listing tells of a file. Its Size is -1 for one that can only be read from its start.
	Stamp Stamp
	// Err says why a link is broken, or why something that a walk has come to cannot be read.
	Err error

	// The rest is set by a walk.

	// Beneath is its path from the start of the walk, with slashes.
	Beneath string
	// Real is its name as Store.Resolve gives it. Target differs from that for a link, and is the name of what that leads to.
	Real, Target string
	// IsLinked means that it is a link, or lies below one.
	IsLinked bool
	// IsInOutput means that it is an output folder with a mark, or lies in one, below the start of the walk.
	IsInOutput bool
}

// A Kind is the kind of an Entry.
type Kind byte

// The kinds.
const (
	Regular Kind = iota
	Folder
	BrokenLink
	// Special is a pipe, a device, or a link back to a folder that is being walked.
	Special
)
