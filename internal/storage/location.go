package storage

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://`)

// IsURL reports whether a name is meant as a URL, and not as a file of this machine.
func IsURL(name string) bool { return urlStart.MatchString(name) }

// A location is an object or a prefix, in S3, on the web or on the Hub.
type location struct {
	scheme string
	host   string // or bucket
	// path follows the host's slash. On the web it is percent-encoded. On the Hub it begins with OWNER/REPO.
	path     string
	revision string // on the Hub, as it was typed; it may be empty

	// These are secret.
	user  *url.Userinfo
	query string
}

// url.Parse's own errors quote the URL, password and all.
var errURL = errors.New("a URL is not http[s]://[user:password@]host[:port]/path[?query]; " +
	"percent-encode special characters in a password, and an @ in a path")

// brokenPassword finds an unescaped / ? or # in a password. Part of that would become the host or the path, which get printed.
var brokenPassword = regexp.MustCompile(`^[^/?#]*:[^/?#]*[/?#].*@`)

var (
	bucketSyntax  = regexp.MustCompile(`^\w[\w.-]*$`)
	errBucketName = unusable("that is not the name of a bucket")
)

func parseLocation(name string) (location, error) {
	scheme, rest, _ := strings.Cut(name, "://")
	switch scheme = strings.ToLower(scheme); scheme {
	case "s3":
		// A key is no URL: it may hold ? and %.
		bucket, key, _ := strings.Cut(rest, "/")
		if bucket == "" || strings.ContainsAny(bucket, ":@?") {
			return location{}, errors.New("an S3 path is not s3://bucket/key; its keys and endpoint come from the AWS variables and files")
		}
		if !bucketSyntax.MatchString(bucket) {
			return location{}, errBucketName
		}
		return location{scheme: scheme, host: bucket, path: key}, nil
	case "hf":
		return parseHubLocation(rest)
	case "http", "https":
		u, err := url.Parse(name)
		if err != nil || u.Hostname() == "" || brokenPassword.MatchString(rest) {
			return location{}, errURL
		}
		return locationOf(u), nil
	}
	return location{}, fmt.Errorf("%s:// is not read: give s3://, hf://, http:// or https://, or a file", scheme)
}

func locationOf(u *url.URL) location {
	return location{scheme: u.Scheme, host: u.Host, path: strings.TrimPrefix(u.EscapedPath(), "/"), user: u.User, query: u.RawQuery}
}

// String has nothing secret.
func (p location) String() string {
	path := p.path
	if p.revision != "" {
		repo, _ := p.inRepo()
		path = repo + "@" + p.revision + path[len(repo):]
	}
	return p.scheme + "://" + p.host + "/" + path
}

func (p location) isS3() bool  { return p.scheme == "s3" }
func (p location) isHub() bool { return p.scheme == "hf" }
func (p location) isWeb() bool { return !p.isS3() && !p.isHub() }

// child returns the location of a path of files and folders beneath p.
func (p location) child(path string) location {
	p.path = p.asPrefix() + p.escape(path)
	return p
}

func (p location) origin() string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[p.scheme]
	return p.scheme + "://" + strings.TrimSuffix(strings.ToLower(p.host), usualPort)
}

// asPrefix returns the path that all beneath the location begin with.
func (p location) asPrefix() string {
	if p.path == "" {
		return ""
	}
	return strings.TrimSuffix(p.path, "/") + "/"
}

// beneath returns the path that leads from root to p, as the names of files and folders have it.
func (p location) beneath(root location) (path string, ok bool) {
	path, ok = strings.CutPrefix(p.path, root.asPrefix())
	if !ok || p.origin() != root.origin() {
		return "", false
	}
	if !p.isWeb() {
		return path, staysBeneath(path)
	}
	plain, err := url.PathUnescape(path)
	return plain, err == nil && strings.Count(plain, "/") == strings.Count(path, "/") && staysBeneath(plain)
}

// escape writes a path of files and folders as the location's own.
func (p location) escape(path string) string {
	if !p.isWeb() {
		return path
	}
	return escapeParts(path)
}

func escapeParts(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

// staysBeneath reports whether no server would follow a path upward.
func staysBeneath(path string) bool {
	parts := strings.FieldsFunc(path, func(c rune) bool { return c == '/' || c == '\\' || c == ';' })
	return !slices.Contains(parts, "..")
}

// A prefix is a root in S3, on the web or on the Hub.
type prefix struct {
	location
	client *Client
}

func (r *prefix) Relative(name string) (string, error) {
	if file, err := parseLocation(name); err == nil {
		if path, ok := file.beneath(r.location); ok && path != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s lies outside the data root %s: choose a higher one", name, r)
}

func (r *prefix) Open(ctx context.Context, path string, listed Stamp) (File, error) {
	if !staysBeneath(path) || path == "" || path[0] == '/' {
		return nil, fmt.Errorf("it leads to a place outside the data root %s: choose a higher one", r)
	}
	switch _, isOfHub := parseHubVersion(listed.ETag); {
	case !listed.Modified.IsZero() && r.isS3(): // an object's time is that of its upload
		return nil, errOtherStore("in a folder or on the web", r)
	case isOfHub && !r.isHub():
		return nil, errOtherStore("on the Hub", r)
	case !isOfHub && r.isHub():
		return nil, errOtherStore("outside the Hub", r)
	}
	o := &Object{Size: listed.Size, ETag: listed.ETag, client: r.client, location: r.child(path), trusted: r.location}
	return o.Open(ctx), nil
}
