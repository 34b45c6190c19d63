package remote

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/storage"
)

// A Base has the methods of a storage.Store that are the same for most stores of objects. A store
// embeds it, and adds Locate, Stat, Walk and Open. As it is, it refuses to write.
type Base struct{ *Client }

// Resolve only takes a slash off the end, since such a store has no links.
func (Base) Resolve(l storage.Location) (storage.Location, error) {
	l.Path = strings.TrimSuffix(l.Path, "/")
	return l, nil
}

// Join keeps every character of the path, since an object's name may have any.
func (Base) Join(folder storage.Location, path string) storage.Location {
	if path != "." {
		folder.Path = folder.Prefix() + path
	}
	return folder
}

// Beside takes an absolute path for that of a file on the machine that wrote it.
func (Base) Beside(file storage.Location, name string) (storage.Location, bool) {
	file.Path = strings.TrimPrefix(path.Join("/", path.Dir(file.Path), name), "/")
	return file, !path.IsAbs(name)
}

// PathTo does not count a path that leads upward as inside.
func (Base) PathTo(folder, inner storage.Location) (string, bool) {
	path, isInside := folder.TextTo(inner)
	return path, isInside && StaysBeneath(path)
}

// ResolveRoot takes any prefix.
func (Base) ResolveRoot(l storage.Location) (storage.Location, error) { return l, nil }

// PathInRoot goes by the store's PathTo.
func (Base) PathInRoot(root, file storage.Location) (string, error) {
	if path, isInside := root.PathTo(file); isInside && path != "" {
		return path, nil
	}
	return "", storage.OutsideRoot(root, file)
}

// Identify goes by the name, which is the same on every host.
func (Base) Identify(folder storage.Location) storage.FolderID {
	return storage.FolderID{Name: folder.String()}
}

// Prepare has no settings to check.
func (b Base) Prepare(root storage.Location) error {
	b.Trust(root)
	return nil
}

// Fingerprint is empty for an object without an ETag.
func (Base) Fingerprint(_ storage.Location, stamp storage.Stamp) (string, error) {
	if stamp.ETag == "" {
		return "", nil
	}
	return stamp.Text(), nil
}

// IsSlowToReach is true.
func (Base) IsSlowToReach() bool { return true }

var errReadOnly = storage.Unusable("only files of this machine and s3:// can be written")

// ResolveOutput refuses.
func (Base) ResolveOutput(l storage.Location) (storage.Location, error) { return l, errReadOnly }

// DefaultOutputRoot returns the top of the store.
func (Base) DefaultOutputRoot(dir storage.Location) string { return dir.Top }

// Create refuses.
func (Base) Create(context.Context, storage.Location, storage.OutputOptions) (storage.Destination, error) {
	return nil, errReadOnly
}

// FindWritable knows none, since only a request would tell.
func (Base) FindWritable(storage.Location) string { return "" }

// MakeDir has nothing to do, since a prefix is there once it has an object.
func (Base) MakeDir(storage.Location) error { return nil }

// OpenDir refuses.
func (Base) OpenDir(storage.Location, string) (storage.OutputDir, error) { return nil, errReadOnly }

// madeUpETag finds an ETag that a store has made up itself, and that store's scheme. No other store has one like it.
var madeUpETag = regexp.MustCompile(`^([a-z]+):`)

// CheckInRoot refuses a file of a task whose path leads out of its root, or that was listed in a store whose ETags are of another kind.
// scheme begins the ETags that the store makes up, and is empty if it has those of a server.
func CheckInRoot(file storage.Location, listed storage.Stamp, scheme string) error {
	switch path := file.PathInRoot; {
	case file.Root == nil:
		return nil
	case path == "" || path[0] == '/' || !StaysBeneath(path):
		return fmt.Errorf("it leads to a place outside the data root %s: choose a higher one", file.Root)
	case strings.TrimSuffix(madeUpETag.FindString(listed.ETag), ":") != scheme:
		return storage.OtherStore(file.Root)
	}
	return nil
}

// StaysBeneath reports whether no server would follow a path upward.
func StaysBeneath(path string) bool {
	parts := strings.FieldsFunc(path, func(c rune) bool { return c == '/' || c == '\\' || c == ';' })
	return !slices.Contains(parts, "..")
}

// Escape percent-encodes a path, but for its slashes.
func Escape(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

// Origin names a location's server, in the one way that equal servers have.
func Origin(l storage.Location) string {
	origin := strings.ToLower(strings.TrimSuffix(l.Top, "/"))
	scheme, _, _ := strings.Cut(origin, ":")
	return strings.TrimSuffix(origin, usualPorts[scheme])
}

var usualPorts = map[string]string{"http": ":80", "https": ":443"}

// LocationOf returns that of a web address, but for its store.
func LocationOf(u *url.URL) storage.Location {
	return storage.Location{
		Top: u.Scheme + "://" + u.Host + "/", Path: strings.TrimPrefix(u.EscapedPath(), "/"),
		User: u.User, Query: u.RawQuery,
	}
}
