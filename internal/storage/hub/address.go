package hub

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snakeq/snakeq/internal/storage/remote"
)

// The Hub resolves a request for a file by a redirect to a signed address. That counts against a
// quota, so this file remembers the address, and asks for the file's other ranges there.

// addresses are those of the files that a process has read.
type addresses struct {
	mu         sync.Mutex
	byResolver map[string]*fileAddress
	// usedUp counts the addresses that have refused their second request at once.
	usedUp atomic.Int64
}

const (
	maxAddresses = 4096
	// After so many addresses that were used up, the server is taken to allow each of them one request.
	usedUpProof = 2
	// An address that is refused within this time has not expired.
	shortestLife = time.Minute
)

type fileAddress struct {
	mu      sync.Mutex // held while the file is resolved, so that its other ranges wait for the result
	current *address   // nil until then
}

type address struct {
	url      *url.URL
	resolved time.Time
	// hasServedAgain means that it has served a request after the one that resolved it.
	hasServedAgain atomic.Bool
}

func (a *addresses) of(resolver *url.URL) *fileAddress {
	a.mu.Lock()
	defer a.mu.Unlock()
	if known := a.byResolver[resolver.String()]; known != nil {
		return known
	}
	if a.byResolver == nil || len(a.byResolver) == maxAddresses {
		a.byResolver = map[string]*fileAddress{}
	}
	file := new(fileAddress)
	a.byResolver[resolver.String()] = file
	return file
}

// download makes one try at a request for some bytes of a file.
func (s *Store) download(ctx context.Context, set *settings, resolver *url.URL, want remote.Range) (*http.Response, error) {
	file := s.addresses.of(resolver)
	var refused *address
	for s.addresses.usedUp.Load() < usedUpProof {
		file.mu.Lock()
		known := file.current
		if known == nil || known == refused {
			defer file.mu.Unlock()
			return s.resolveFor(ctx, set, file, resolver, want)
		}
		file.mu.Unlock()

		resp, err := s.send(ctx, set, request{target: known.url, want: want})
		if !remote.HasStatus(err, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone) {
			known.hasServedAgain.Store(true)
			return resp, err
		}
		// The swap counts an address once, however many requests it refuses.
		if !known.hasServedAgain.Swap(true) && time.Since(known.resolved) < shortestLife {
			s.addresses.usedUp.Add(1)
		}
		refused = known
	}
	// Each range needs an address of its own, so none waits for another.
	return s.resolveFor(ctx, set, new(fileAddress), resolver, want)
}

// resolveFor gives a file a new address, and asks there.
func (s *Store) resolveFor(
	ctx context.Context, set *settings, file *fileAddress, resolver *url.URL, want remote.Range,
) (*http.Response, error) {
	file.current = nil
	// An address that is resolved with a range may refuse every other range.
	hasLostRange := false
	resp, err := s.send(ctx, set, request{target: resolver, want: want, prepare: func(req *http.Request) {
		hasLostRange = want != remote.Whole && set.isAtHub(req.URL) && strings.Contains(req.URL.Path, "/resolve/")
		if hasLostRange {
			req.Header.Del("Range")
		}
	}})
	if err != nil {
		return nil, err
	}
	file.current = &address{url: new(*resp.Request.URL), resolved: time.Now()}
	if !hasLostRange {
		return resp, nil
	}
	resp.Body.Close() // the server has sent the whole file itself, as some mirrors do
	return s.send(ctx, set, request{target: file.current.url, want: want})
}
