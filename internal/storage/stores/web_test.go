package stores_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

// servers are the kinds of web server, each of which sends data.
var servers = map[string]func(w http.ResponseWriter, r *http.Request, data []byte){
	"strong ETag": func(w http.ResponseWriter, r *http.Request, data []byte) {
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, data[len(data)/2:][:8]))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	},
	"weak ETag": func(w http.ResponseWriter, r *http.Request, data []byte) {
		w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, data[len(data)/2:][:8]))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	},
	"only a time": func(w http.ResponseWriter, r *http.Request, data []byte) {
		http.ServeContent(w, r, "", time.Unix(1e9+int64(data[len(data)/2]), 0), bytes.NewReader(data))
	},
	"short ranges": func(w http.ResponseWriter, r *http.Request, data []byte) {
		var start, last int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &start, &last)
		r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", start, min(last, start+3<<20)))
		http.ServeContent(w, r, "", time.Unix(1e9+int64(data[len(data)/2]), 0), bytes.NewReader(data))
	},
	"no ranges": func(w http.ResponseWriter, _ *http.Request, data []byte) {
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data)
	},
	"no length": func(w http.ResponseWriter, _ *http.Request, data []byte) { _, _ = w.Write(data) },
}

// cutting breaks a reply off after so many bytes.
type cutting struct {
	http.ResponseWriter
	left int
}

func (c *cutting) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	c.left -= n
	if n < len(p) && err == nil {
		_ = http.NewResponseController(c.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestEveryKindOfServerGivesEveryByteThroughFailures(t *testing.T) {
	data := noise(2*spanSize+windowSize+12345, 1)
	for name, send := range servers {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var requests atomic.Int64
			url := f.serve(func(w http.ResponseWriter, r *http.Request) {
				switch n := int(requests.Add(1)); {
				case n%4 == 1:
					w.WriteHeader(http.StatusServiceUnavailable)
				case n < 12:
					send(&cutting{w, n * 100_001}, r, data)
				default:
					send(w, r, data)
				}
			})
			if got, err := readAll(f.open(url + "/g")); err != nil || !bytes.Equal(got, data) {
				t.Errorf("got %d bytes of %d: %v", len(got), len(data), err)
			}
		})
	}
}

func TestNoByteComesFromAnotherVersion(t *testing.T) {
	old, replacement := noise(4<<20, 1), noise(4<<20, 2)
	for name, send := range servers {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var requests atomic.Int64
			url := f.serve(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) <= 2 {
					send(&cutting{w, 100_000}, r, old)
				} else {
					send(w, r, replacement)
				}
			})
			if got, err := readAll(f.open(url + "/g")); !errors.Is(err, storage.ErrChanged) || !bytes.HasPrefix(old, got) {
				t.Errorf("got %d bytes: %v", len(got), err)
			}
		})
	}
}

func TestReadsInAnyOrder(t *testing.T) {
	f, data, rng := newFixture(t), noise(3*spanSize, 1), rand.New(rand.NewPCG(1, 2))
	file := f.open(f.serve(func(w http.ResponseWriter, r *http.Request) { servers["strong ETag"](w, r, data) }))
	at := 0
	for range 400 {
		switch rng.IntN(8) {
		case 0:
			at = rng.IntN(len(data))
		case 1:
			at = min(max(at+rng.IntN(windowSize)-windowSize/2, 0), len(data))
		case 2:
			file.Expect(int64(at), int64(min(at+1+rng.IntN(2*spanSize), len(data))))
		}
		got := make([]byte, rng.IntN(1<<rng.IntN(23)))
		n, err := file.ReadAt(got, int64(at))
		want := data[at:min(at+len(got), len(data))]
		if !bytes.Equal(got[:n], want) || (err != nil) != (n < len(got)) {
			t.Fatalf("%d bytes at %d gave %d: %v", len(got), at, n, err)
		}
		at += n
	}
}

// The server answers nothing until all requests have come, so any that waits for another would hang.
func TestRequestsGoOutAhead(t *testing.T) {
	data := noise(3*spanSize, 1)
	rootFor := func(requests int) (fixture, storage.Location) {
		f := newFixture(t)
		var all sync.WaitGroup
		all.Add(requests)
		url := f.serve(func(w http.ResponseWriter, r *http.Request) {
			all.Done()
			all.Wait()
			servers["only a time"](w, r, data)
		})
		return f, testenv.Must(f.DataRoot(url))
	}
	listed := storage.Stamp{Size: int64(len(data))}

	f, root := rootFor(4) // both ends, and two spans between them
	file := testenv.Must(root.Confine("g").Open(f.ctx, listed))
	defer file.Close()
	file.Expect(100, 2*spanSize)
	got := testenv.Must(io.ReadAll(io.NewSectionReader(file, 99, 2*spanSize)))
	if !bytes.Equal(got, data[99:][:2*spanSize]) {
		t.Error("the range has other bytes")
	}

	f, root = rootFor(3)
	files := storage.Lookahead{Count: 3, Open: func(int) (storage.File, error) { return root.Confine("g").Open(f.ctx, listed) }}
	for range files.Count {
		file := testenv.Must(files.Next())
		testenv.Must(file.ReadAt(got[:10], 0))
		file.Close()
	}
}

func TestRetryAfterIsHeededAndSaid(t *testing.T) {
	f := newFixture(t)
	var first atomic.Pointer[time.Time]
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		now := time.Now()
		if first.CompareAndSwap(nil, &now) || r.URL.Path == "/never" {
			w.Header().Set("Retry-After", map[string]string{"/g": "2", "/never": "3600"}[r.URL.Path])
			w.WriteHeader(http.StatusTooManyRequests)
		} else if now.Sub(*first.Load()) < 2*time.Second {
			t.Error("a request came too early")
		}
	})
	f.open(url + "/g")
	if log := f.log.String(); !strings.Contains(log, "waiting for "+url) || !strings.Contains(log, "429") {
		t.Errorf("it logged: %s", log)
	}
	if _, err := f.list(url + "/never"); err == nil || !strings.Contains(err.Error(), "asks to wait for 1h") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsAreClearAndHoldNoSecret(t *testing.T) {
	f := newFixture(t)
	var refusals atomic.Int64
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/denied":
			refusals.Add(1)
			http.Error(w, r.URL.String(), http.StatusForbidden)
		case "/busy":
			w.WriteHeader(http.StatusBadGateway)
		case "/loop":
			http.Redirect(w, r, "/loop?hunter2", http.StatusFound)
		case "/nowhere":
			w.Header().Set("Location", "http://[hunter2")
			w.WriteHeader(http.StatusFound)
		case "/folder/":
			w.Header().Set("Content-Type", "text/html")
		default:
			http.NotFound(w, r)
		}
	})
	host := "http://me:hunter2@" + strings.TrimPrefix(url, "http://")
	for name, want := range map[string]string{
		host + "/denied": "403 Forbidden", host + "/missing": "404 Not Found", host + "/busy": "502 Bad Gateway, at each of",
		host + "/loop": "more than 10 times", host + "/nowhere": "no web address", host + "/folder/": "name each file",
		"http://me:hunter2@" + testenv.FreeAddr(t) + "/g": "connection refused",
		"http://127.0.0.1:12/hunter2@127.0.0.1/g":         "percent-encode", "http://me:hunter2 @127.0.0.1/g": "percent-encode",
		"s3://key:hunter2@bucket/g": "AWS variables", "ftp://me:hunter2@127.0.0.1/g": "ftp:// is not read",
	} {
		_, err := f.list(name + "?signature=hunter2")
		said := fmt.Sprint(stores.Redact(name), err, f.log)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(said, "hunter2") || errors.Is(err, fs.ErrNotExist) != strings.HasPrefix(want, "404") {
			t.Errorf("%s gave %s", name, said)
		}
	}
	if refusals.Load() != 1 {
		t.Errorf("a refused request was sent %d times", refusals.Load())
	}
}

func TestASilentServerIsAskedAgain(t *testing.T) {
	f, data := newFixture(t), noise(1000, 1)
	var requests atomic.Int64
	file := f.open(f.serve(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			<-r.Context().Done()
		}
		servers["strong ETag"](w, r, data)
	}))
	if got, err := readAll(file); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %d bytes: %v", len(got), err)
	}
}

func TestAReplyWithoutAnEndMarkGetsAWarning(t *testing.T) {
	f := newFixture(t)
	file := f.open(f.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity")
		_, _ = io.WriteString(w, "text")
	}))
	if got, err := readAll(file); err != nil || string(got) != "text" || !strings.Contains(f.log.String(), "cannot be told from a whole one") {
		t.Errorf("got %q, %v, and logged: %s", got, err, f.log)
	}
}

func TestCredentialsGoOnlyToTheRoot(t *testing.T) {
	f := newFixture(t)
	var seen testenv.Buffer
	var other string
	handler := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprintf(&seen, "%s [%s] %s\n", r.URL, password, r.Referer())
		to := map[string]string{"/data/in": "/data/a", "/data/beside": "/database", "/data/up": "/data/%2e%2e/a", "/data/away": other + "/data/a"}[r.URL.Path]
		if to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
		_, _ = io.WriteString(w, "x")
	}
	other = f.serve(handler)
	url := f.serve(handler)
	root := testenv.Must(f.DataRoot(strings.Replace(url, "//", "//me:secret@", 1) + "/data?token"))
	for _, path := range []string{"in", "beside", "up", "away", "%2e%2e/a b?c"} {
		testenv.Must(readAll(testenv.Must(root.Confine(path).Open(f.ctx, storage.Stamp{Size: 1}))))
	}
	for _, path := range []string{"../a", "a/../../b", `..\a`, "..;/a", "/a", ""} {
		if _, err := root.Confine(path).Open(f.ctx, storage.Stamp{}); err == nil || !strings.Contains(err.Error(), "outside the data root "+url+"/data:") {
			t.Errorf("%q gave %v", path, err)
		}
	}
	want := []string{
		"/data/in?token [secret]", "/data/a [secret]", "/data/beside?token [secret]", "/database []",
		"/data/up?token [secret]", "/data/%2e%2e/a []", "/data/away?token [secret]", "/data/a []", "/data/%252e%252e/a%20b%3Fc?token [secret]", "",
	}
	if got := strings.Split(seen.String(), " \n"); !slices.Equal(got, want) {
		t.Errorf("the servers saw %q", got)
	}
}

func TestPathsUnderAPrefix(t *testing.T) {
	for _, c := range []struct{ root, name, want string }{
		{"s3://b/p", "s3://b/p/a/100%?.json", "a/100%?.json"}, {"s3://b", "s3://b/a", "a"}, {"s3://b/p/", "s3://b/p/a", "a"},
		{"s3://b/p", "s3://b/pq/a", ""}, {"s3://b/p", "s3://c/p/a", ""}, {"s3://b/p", "s3://b/p/../a", ""}, {"s3://b/p", "p/a", ""},
		{"https://h/p", "https://H:443/p/a%20b", "a b"}, {"https://h/p", "http://h/p/a", ""}, {"https://h/p", "https://h:8/p/a", ""},
		{"https://h/p", "https://h/p/a%2Fb", ""}, {"https://h/a%2Fb", "https://h/a%2Fb/c", "c"}, {".", "s3://b/a", ""},
	} {
		f := newFixture(t)
		root := testenv.Must(f.DataRoot(c.root))
		if got, err := root.Store.PathInRoot(root, testenv.Must(f.Locate(c.name))); got != c.want || (err == nil) != (got != "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}
