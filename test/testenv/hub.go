package testenv

import (
	"bytes"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// HubRepo is the one dataset of a Hub.
const HubRepo = "lab/mazes"

// A Hub stands in for the Hugging Face Hub, as its documentation describes that. A second server has the large files, under signed URLs.
type Hub struct {
	URL string
	// Token, if set, makes the dataset gated: anyone may list it, but only this token may read it.
	Token string
	// Resolves and Limited count the requests to resolve a file, and those that have met the quota.
	Resolves, Limited atomic.Int64
	// Binding says which requests a signed URL serves, and Refused counts those that it has not.
	Binding Binding
	Refused atomic.Int64
	// Elsewhere has the requests that the second server has got, with their headers.
	Elsewhere Buffer

	files *httptest.Server
	used  sync.Map // the signed URLs that have served a request

	mu        sync.Mutex
	commits   map[string]map[string][]byte
	revisions map[string]string
	signature int
	quotaEnd  time.Time
}

// A Binding ties a signed URL to some requests. The zero value allows any.
type Binding int

// The bindings.
const (
	// ToResolvedRange allows only the range that the URL was resolved with, if there was one. Users of the Hub report this.
	ToResolvedRange Binding = iota + 1
	// ToFirstRequest allows one request.
	ToFirstRequest
)

// These are far below the Hub's own, so that small tests meet them.
const hubPage, hubLargeFile = 7, 1000

// StartHub starts one that has no commit yet.
func StartHub(t testing.TB) *Hub {
	h := &Hub{commits: map[string]map[string][]byte{}, revisions: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/datasets/"+HubRepo+"/revision/{revision}", h.inCommit(func(w http.ResponseWriter, _ *http.Request, commit string, _ map[string][]byte) {
		fmt.Fprintf(w, `{"id":%q,"sha":%q}`, HubRepo, commit)
	}))
	mux.HandleFunc("GET /api/datasets/"+HubRepo+"/tree/{revision}", h.inCommit(h.list))
	mux.HandleFunc("GET /api/datasets/"+HubRepo+"/tree/{revision}/{path}", h.inCommit(h.list))
	mux.HandleFunc("GET /datasets/"+HubRepo+"/resolve/{revision}/{path...}", h.inCommit(h.resolve))
	mux.HandleFunc("GET /api/resolve-cache/{revision}/{path...}", h.inCommit(func(w http.ResponseWriter, r *http.Request, _ string, files map[string][]byte) {
		if h.admits(w, r) {
			serveFile(w, r, files)
		}
	}))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusUnauthorized, "RepoNotFound") })
	hub := httptest.NewServer(h.withQuota(mux))

	signed := http.NewServeMux()
	signed.HandleFunc("GET /{revision}/{path...}", h.inCommit(h.serveSigned))
	h.URL, h.files = hub.URL, httptest.NewServer(signed)
	t.Cleanup(hub.Close)
	t.Cleanup(h.files.Close)
	return h
}

// Env returns the variables for a process that is to reach it, with no token.
func (h *Hub) Env() []string { return []string{"HF_ENDPOINT=" + h.URL, "HF_TOKEN_PATH=" + os.DevNull} }

// Commit makes a revision, such as main, have these files.
func (h *Hub) Commit(revision string, files map[string][]byte) (commit string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	commit = fmt.Sprintf("%040x", len(h.commits)+1)
	h.commits[commit], h.revisions[revision], h.revisions[commit] = maps.Clone(files), commit, commit
	return commit
}

// Expire ends the signed URLs so far.
func (h *Hub) Expire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.signature++
}

// SpendQuota makes it answer 429 for a while.
func (h *Hub) SpendQuota(duration time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.quotaEnd = time.Now().Add(duration)
}

func (h *Hub) state() (signature string, quotaEnd time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return fmt.Sprint("signed", h.signature), h.quotaEnd
}

func (h *Hub) withQuota(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, end := h.state(); time.Now().Before(end) {
			h.Limited.Add(1)
			w.Header().Set("RateLimit", fmt.Sprintf(`"resolvers";r=0;t=%d`, int(time.Until(end).Seconds())+1))
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Error-Code", code)
	w.WriteHeader(status)
}

func (h *Hub) inCommit(handle func(w http.ResponseWriter, r *http.Request, commit string, files map[string][]byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		commit := h.revisions[r.PathValue("revision")]
		files := h.commits[commit]
		h.mu.Unlock()
		if commit == "" {
			refuse(w, http.StatusNotFound, "RevisionNotFound")
			return
		}
		handle(w, r, commit, files)
	}
}

func (h *Hub) list(w http.ResponseWriter, r *http.Request, _ string, files map[string][]byte) {
	type entry struct {
		Type string `json:"type"`
		Path string `json:"path"`
		Size int    `json:"size"`
		OID  string `json:"oid"`
	}
	var entries []entry
	query, folder := r.URL.Query(), strings.TrimPrefix(r.PathValue("path")+"/", "/")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		rest, isInside := strings.CutPrefix(name, folder)
		first, _, isDeeper := strings.Cut(rest, "/")
		if inner := (entry{Type: "directory", Path: folder + first}); isInside && isDeeper && !slices.Contains(entries, inner) {
			entries = append(entries, inner)
		}
		if isInside && (!isDeeper || query.Get("recursive") == "true") {
			entries = append(entries, entry{"file", name, len(files[name]), fmt.Sprintf("%x", sha1.Sum(files[name]))})
		}
	}
	if len(entries) == 0 {
		refuse(w, http.StatusNotFound, "EntryNotFound")
		return
	}
	start, _ := strconv.Atoi(query.Get("cursor")) // the first page has none
	if start+hubPage < len(entries) {
		query.Set("cursor", strconv.Itoa(start+hubPage))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, h.URL, r.URL.EscapedPath(), query.Encode()))
	}
	_ = json.NewEncoder(w).Encode(entries[start:min(start+hubPage, len(entries))]) // the client may have gone
}

func (h *Hub) admits(w http.ResponseWriter, r *http.Request) bool {
	isAdmitted := h.Token == "" || r.Header.Get("Authorization") == "Bearer "+h.Token
	if !isAdmitted {
		refuse(w, http.StatusUnauthorized, "GatedRepo")
	}
	return isAdmitted
}

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request, commit string, files map[string][]byte) {
	query := url.Values{"number": {fmt.Sprint(h.Resolves.Add(1))}, "range": {r.Header.Get("Range")}}
	data, isThere := files[r.PathValue("path")]
	signature, _ := h.state()
	switch path := (&url.URL{Path: "/" + commit + "/" + r.PathValue("path")}).EscapedPath(); {
	case !h.admits(w, r):
	case !isThere:
		refuse(w, http.StatusNotFound, "EntryNotFound")
	case len(data) < hubLargeFile:
		http.Redirect(w, r, "/api/resolve-cache"+path, http.StatusTemporaryRedirect)
	default:
		http.Redirect(w, r, h.files.URL+path+"?signature="+signature+"&"+query.Encode(), http.StatusFound)
	}
}

func (h *Hub) serveSigned(w http.ResponseWriter, r *http.Request, _ string, files map[string][]byte) {
	fmt.Fprintln(&h.Elsewhere, r.URL, r.Header)
	signature, _ := h.state()
	query := r.URL.Query()
	_, isUsed := h.used.LoadOrStore(query.Get("number"), true)
	isOtherRange := query.Get("range") != "" && query.Get("range") != r.Header.Get("Range")
	isBound := h.Binding == ToFirstRequest && isUsed || h.Binding == ToResolvedRange && isOtherRange
	if query.Get("signature") != signature || isBound {
		h.Refused.Add(1)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	w.Header().Set("ETag", `"`+signature+`"`) // it is not the file's oid
	serveFile(w, r, files)
}

func serveFile(w http.ResponseWriter, r *http.Request, files map[string][]byte) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[r.PathValue("path")]))
}
