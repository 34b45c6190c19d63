// Package hub is the store of the datasets on the Hugging Face Hub, by hf://.
package hub

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"sync"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/remote"
)

// Store implements storage.Store.
type Store struct {
	remote.Base
	settings  func() (*settings, error)
	commits   sync.Map // of each repository and revision, as it was first seen
	addresses addresses
}

// New returns the store.
func New(client *remote.Client) *Store {
	return &Store{Base: remote.Base{Client: client}, settings: remote.ReadOnce(readSettings)}
}

// Prepare reads the settings.
func (s *Store) Prepare(root storage.Location) error {
	s.Trust(root)
	_, err := s.settings()
	return err
}

// Open reads the commit that the stamp names, whichever revision the location has.
func (s *Store) Open(ctx context.Context, l storage.Location, listed storage.Stamp) (storage.File, error) {
	if err := remote.CheckInRoot(l, listed, versionScheme); err != nil {
		return nil, err
	}
	set, err := s.settings()
	if err != nil {
		return nil, err
	}
	n, err := nameOf(l)
	v, isValid := parseVersion(listed.ETag)
	if err != nil || n.path == "" || !isValid {
		return nil, errName
	}
	resolver, err := set.url("/datasets/" + remote.Escape(n.repo) + "/resolve/" + v.commit + "/" + remote.Escape(n.path))
	if err != nil {
		return nil, errName
	}
	return s.Client.Open(ctx, l, listed, func(ctx context.Context, want remote.Range) (*remote.Reply, error) {
		resp, err := s.download(ctx, set, resolver, want) //nolint:bodyclose // the reply closes it
		if err != nil {
			return nil, err
		}
		// The commit pins the content, and the servers behind two addresses may describe it differently.
		resp.Header.Del("ETag")
		resp.Header.Del("Last-Modified")
		return remote.NewReply(resp)
	}), nil
}

// A request is one for the Hub, or for an address that the Hub has given.
type request struct {
	target *url.URL
	want   remote.Range
	// prepare, if set, may change it before it is sent, and again after each redirect.
	prepare func(*http.Request)
}

// send makes one try at a request. If the Hub refuses the token and its file has another by now, it makes a second.
func (s *Store) send(ctx context.Context, set *settings, r request) (*http.Response, error) {
	sent := *set.token.Load()
	resp, err := s.sendWith(ctx, set, sent, r)
	if errors.Is(err, errMayNeedToken) && set.renewToken(sent) {
		return s.sendWith(ctx, set, *set.token.Load(), r)
	}
	return resp, err
}

// sendWith gives the token to the Hub alone.
func (s *Store) sendWith(ctx context.Context, set *settings, t token, r request) (*http.Response, error) {
	var isAtHub bool
	resp, err := s.Follow(ctx, r.target, r.want, func(req *http.Request) {
		isAtHub = set.isAtHub(req.URL)
		if isAtHub && t.text != "" {
			req.Header.Set("Authorization", "Bearer "+t.text)
		}
		if r.prepare != nil {
			r.prepare(req)
		}
	})
	if refusal, isRefusal := err.(remote.Refusal); isRefusal && isAtHub { //nolint:errorlint // a transient one stays as it is
		return nil, explain(refusal, t)
	}
	return resp, err
}

// errMayNeedToken marks a refusal that another token might not meet.
var errMayNeedToken = errors.New("it may need another token")

func explain(refusal remote.Refusal, sent token) error {
	need := "set HF_TOKEN to a token that may read it"
	if sent.text != "" {
		need += " (the one in " + sent.origin + " was sent)"
	}
	switch {
	case refusal.Code == "EntryNotFound":
		refusal.Detail = ": the dataset has no such file or folder"
	case refusal.Code == "RevisionNotFound":
		refusal.Detail = ": the dataset has no such revision"
	case refusal.Code == "GatedRepo":
		refusal.Detail = ": the dataset is gated; accept its terms on its page, and " + need
		return fault.Mark(refusal, errMayNeedToken)
	case refusal.Is(storage.ErrDenied), refusal.Is(fs.ErrNotExist):
		refusal.Detail = ": check the name; if the dataset is private or gated, " + need
		err := fault.Mark(refusal, errMayNeedToken)
		if refusal.Code == "RepoNotFound" { // without a token, its status is 401
			return fault.Mark(err, fs.ErrNotExist)
		}
		return err
	}
	return refusal
}
