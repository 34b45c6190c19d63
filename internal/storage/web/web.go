// Package web is the store of files that a web server gives, by http:// or https://. It cannot list a folder.
package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// Store implements storage.Store. The Path of its locations is percent-encoded.
type Store struct{ remote.Base }

// New returns the store.
func New(client *remote.Client) *Store { return &Store{remote.Base{Client: client}} }

// url.Parse's own errors quote the URL, password and all.
var errURL = errors.New("a URL is not http[s]://[user:password@]host[:port]/path[?query]; " +
	"percent-encode special characters in a password, and an @ in a path")

// brokenPassword finds an unescaped / ? or # in a password. Part of that would become the host or the path, which get printed.
var brokenPassword = regexp.MustCompile(`^\w+://[^/?#]*:[^/?#]*[/?#].*@`)

// Locate takes the secrets apart from the name.
func (s *Store) Locate(name string) (storage.Location, error) {
	u, err := url.Parse(name)
	if err != nil || u.Hostname() == "" || brokenPassword.MatchString(name) {
		return storage.Location{}, errURL
	}
	l := remote.LocationOf(u)
	l.Store = s
	return l, nil
}

// Join encodes the path.
func (s *Store) Join(folder storage.Location, path string) storage.Location {
	return s.Base.Join(folder, remote.Escape(path))
}

// Beside encodes the path.
func (s *Store) Beside(file storage.Location, path string) (storage.Location, bool) {
	return s.Base.Beside(file, remote.Escape(path))
}

// PathTo decodes the path. One with an encoded slash is not inside, since Join would not lead back to it.
func (*Store) PathTo(folder, inner storage.Location) (string, bool) {
	if remote.Origin(folder) == remote.Origin(inner) {
		inner.Top = folder.Top
	}
	encoded, isInside := folder.TextTo(inner)
	path, err := url.PathUnescape(encoded)
	if !isInside || err != nil {
		return "", false
	}
	return path, strings.Count(path, "/") == strings.Count(encoded, "/") && remote.StaysBeneath(path)
}

// Stat implements storage.Store.
func (s *Store) Stat(ctx context.Context, l storage.Location) (storage.Entry, error) {
	return s.Client.Stat(ctx, l, s.getter(l, ""))
}

// Walk visits one file.
func (s *Store) Walk(ctx context.Context, start storage.Location, visit func(storage.Entry) bool) error {
	e, err := s.Stat(ctx, start)
	if err == nil {
		visit(e)
	}
	return err
}

// Open implements storage.Store.
func (s *Store) Open(ctx context.Context, l storage.Location, listed storage.Stamp) (storage.File, error) {
	if err := remote.CheckInRoot(l, listed, ""); err != nil {
		return nil, err
	}
	return s.Client.Open(ctx, l, listed, s.getter(l, listed.ETag)), nil
}

func (s *Store) getter(l storage.Location, etag string) remote.Get {
	return func(ctx context.Context, want remote.Range) (*remote.Reply, error) {
		target, err := url.Parse(l.String())
		if err != nil {
			return nil, err
		}
		target.RawQuery = l.Query
		resp, err := s.Follow(ctx, target, want, func(req *http.Request) { //nolint:bodyclose // the reply closes it
			if remote.IsStrong(etag) {
				req.Header.Set("If-Match", etag)
			}
			if l.User != nil && s.mayHavePassword(l, remote.LocationOf(req.URL)) {
				password, _ := l.User.Password()
				req.SetBasicAuth(l.User.Username(), password)
			}
		})
		if refusal, _ := errors.AsType[remote.Refusal](err); refusal.Is(storage.ErrDenied) {
			refusal.Detail = ": check the user and password in the URL, or whether its signature has expired"
			return nil, refusal
		}
		if err != nil {
			return nil, err
		}
		return remote.NewReply(resp)
	}
}

// mayHavePassword reports whether a request for a file may carry its password to some place, to which it may have been redirected.
// A worker's password stays under its data root, and a user's on its server.
func (s *Store) mayHavePassword(file, to storage.Location) bool {
	trusted := storage.Location{Top: file.Top}
	if file.Root != nil {
		trusted = *file.Root
	}
	_, isTrusted := s.PathTo(trusted, to)
	return isTrusted || to.String() == file.String()
}
