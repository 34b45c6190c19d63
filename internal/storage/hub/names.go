package hub

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

var errName = storage.Unusable("a path on the Hub is not hf://datasets/OWNER/REPO[@REVISION][/PATH]; a token comes from HF_TOKEN")

const top = "hf://datasets/"

// pathSyntax has an owner alone, or else the repository, the revision and the path in it. Two kinds of revision may
// be written with their slashes, as for the Hub's own tools. A data root may end before the repository.
var pathSyntax = regexp.MustCompile(`(?s)^(?:|[\w.-]+/?|([\w.-]+/[\w.-]+)(?:@(refs/convert/\w+|refs/pr/\d+|[^/]+))?(?:/(.*))?)$`)

// A name is the parts of a location's Path.
type name struct {
	repo     string // OWNER/REPO, or empty if the location ends before that
	revision string // without percent-encoding; empty if none is given
	path     string // without a slash at its end
}

func nameOf(l storage.Location) (name, error) {
	parts := pathSyntax.FindStringSubmatch(l.Path)
	if parts == nil || !remote.StaysBeneath(l.Path) {
		return name{}, errName
	}
	revision, err := url.PathUnescape(parts[2])
	if err != nil {
		return name{}, errName
	}
	return name{repo: parts[1], revision: revision, path: strings.TrimSuffix(parts[3], "/")}, nil
}

// Locate keeps the revision in the Path, as it was typed.
func (s *Store) Locate(text string) (storage.Location, error) {
	_, rest, _ := strings.Cut(text, "://")
	kind, path, _ := strings.Cut(rest, "/")
	l := storage.Location{Store: s, Top: top, Path: path}
	if _, err := nameOf(l); err != nil || kind != "datasets" {
		return storage.Location{}, errName
	}
	return l, nil
}

// PathInRoot leaves out the revisions, since a file's stamp has its commit.
func (s *Store) PathInRoot(root, file storage.Location) (string, error) {
	if path, isInside := withoutRevision(root).PathTo(withoutRevision(file)); isInside && path != "" {
		return path, nil
	}
	return "", storage.OutsideRoot(root, file)
}

func withoutRevision(l storage.Location) storage.Location {
	if n, _ := nameOf(l); n.revision != "" { // Locate has checked it
		l.Path = n.repo + "/" + n.path
	}
	return l
}

// A version stands for the ETag of a file. So its commit reaches every worker in a task's stamps.
type version struct {
	commit string
	oid    string // git's name for the content
}

// versionScheme begins each such ETag.
const versionScheme = "hf"

func (v version) String() string { return versionScheme + ":" + v.commit + ":" + v.oid }

var commitSyntax = regexp.MustCompile(`^\w+$`)

func parseVersion(etag string) (_ version, isValid bool) {
	commit, oid, _ := strings.Cut(strings.TrimPrefix(etag, versionScheme+":"), ":")
	return version{commit, oid}, commitSyntax.MatchString(commit)
}

// Fingerprint leaves out the commit, since most commits leave a file as it is.
func (s *Store) Fingerprint(l storage.Location, stamp storage.Stamp) (string, error) {
	v, _ := parseVersion(stamp.ETag)
	stamp.ETag = v.oid
	return s.Base.Fingerprint(l, stamp)
}
