package storage

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var errHubName = unusable("a path on the Hub is not hf://datasets/OWNER/REPO[@REVISION][/PATH]; a token comes from HF_TOKEN")

// hubName has the repository, the revision and the path. Two kinds of revision may be written
// with their slashes, as for the Hub's own tools. A data root may end before the repository.
var hubName = regexp.MustCompile(`(?s)^datasets(?:/?|/([\w.-]+/?)|/([\w.-]+/[\w.-]+)(?:@(refs/convert/\w+|refs/pr/\d+|[^/]+))?(/.*)?)$`)

func parseHubLocation(name string) (location, error) {
	parts := hubName.FindStringSubmatch(name)
	if parts == nil {
		return location{}, errHubName
	}
	p := location{scheme: "hf", host: "datasets", path: parts[1] + parts[2] + parts[4], revision: parts[3]}
	if _, err := url.PathUnescape(p.revision); err != nil || !staysBeneath(p.path) {
		return location{}, errHubName
	}
	return p, nil
}

// inRepo returns OWNER/REPO, which is empty if the location ends before that, and the path in it.
func (p location) inRepo() (repo, path string) {
	owner, rest, _ := strings.Cut(p.path, "/")
	name, path, _ := strings.Cut(rest, "/")
	if name == "" {
		return "", ""
	}
	return owner + "/" + name, strings.TrimSuffix(path, "/")
}

// escapedRevision takes a revision that was typed with or without percent-encoding.
func (p location) escapedRevision() string {
	plain, _ := url.PathUnescape(p.revision) // parseHubLocation has checked it
	return url.PathEscape(cmp.Or(plain, "main"))
}

// A hubVersion stands for the ETag of a file on the Hub. So its commit reaches every worker in a task's stamps.
type hubVersion struct {
	commit string
	oid    string // git's name for the content
}

func (v hubVersion) String() string { return "hf:" + v.commit + ":" + v.oid }

var hubVersionSyntax = regexp.MustCompile(`^hf:(\w+):(.*)$`)

func parseHubVersion(etag string) (_ hubVersion, isOne bool) {
	parts := hubVersionSyntax.FindStringSubmatch(etag)
	if parts == nil {
		return hubVersion{}, false
	}
	return hubVersion{parts[1], parts[2]}, true
}
