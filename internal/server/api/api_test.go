package api

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/embedded"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/output/export"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/server"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

const grids = `{"id":"a","grid":[[0,0],[0,0]]}` + "\n" + `{"id":"b","grid":[[0,0],[0,0]]}` + "\n" + `{"id":"c","grid":[[0,2],[0,0]]}`

// A fixture is the API on the embedded store, with a worker. It may send one stream of rows at once.
type fixture struct {
	t       *testing.T
	url     string
	streams *server.Limit
}

// serve lets wrap change each request first.
func serve(t *testing.T, wrap func(*http.Request)) fixture {
	redis, stop, err := embedded.Start()
	testenv.Check(t, err)
	t.Cleanup(stop)
	var running sync.WaitGroup
	running.Go(func() { _ = worker.Run(t.Context(), worker.Options{Redis: redis}) }) // without it, no row comes
	t.Cleanup(running.Wait)
	client := testenv.Must(enqueue.Connect(t.Context(), enqueue.Options{Redis: redis}))
	f := fixture{t: t, streams: server.NewLimit("streams", 1)}
	handler := New(&config.Settings{MaxUploads: 1, MaxUploadSize: 1 << 20, UploadIdle: 2 * time.Second}, client, server.NewCensus(client), f.streams, slog.New(slog.DiscardHandler))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wrap(r)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	f.url = site.URL + Root
	return f
}

// expect sends a request such as "GET /batches".
func (f fixture) expect(request, body string, status int, part string) {
	f.t.Helper()
	f.expectOfStream(request, strings.NewReader(body), status, part)
}

func (f fixture) expectOfStream(request string, body io.Reader, status int, part string) {
	f.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	reply, err := http.DefaultClient.Do(testenv.Must(http.NewRequestWithContext(f.t.Context(), method, f.url+path, body)))
	testenv.Check(f.t, err)
	defer reply.Body.Close()
	if text := string(testenv.Must(io.ReadAll(reply.Body))); reply.StatusCode != status || !strings.Contains(text, part) {
		f.t.Errorf("%s gave %d: %s", request, reply.StatusCode, text)
	}
}

func TestABatchFromUploadToRemoval(t *testing.T) {
	f := serve(t, func(*http.Request) {})
	f.expect("POST /batches?batch=b", grids, 201, `"notes":["hint: if a number other than 0 and 1 is a cell`)
	f.expect("GET /batches/b/rows?wait=true&unique=true&fields=id,moves", "", 200, `{"id":"a","moves":1}`+"\n"+`{"id":"c"}`+"\n")
	f.expect("GET /batches/b/rows?offset=1&limit=1&fields=id", "", 200, `{"id":"b"}`+"\n")
	f.expect("GET /batches", "", 200, `{"batches":[{"batch":"b","state":"done","total":3,"done":3,"cached":0,"invalid":1,`)
	f.expect("POST /lookup", grids, 200, `"moves":1,"cached":true`)
	f.expect("POST /batches?batch=b&invert=true", grids, 409, `"code":"mismatch"`)
	f.expect("GET /batches/b/rows?typo=1", "", 400, "is no parameter")
	testenv.Check(t, f.streams.Take(1))
	f.expect("GET /batches/b/rows", "", 429, "the limit of streams at once is 1")
	f.expect("DELETE /batches/b", "", 204, "")
	f.expect("GET /batches/b", "", 404, "unknown_batch")
}

func TestNoRoomForATemporaryFileIsTheServersFault(t *testing.T) {
	f := serve(t, func(*http.Request) {})
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	for _, request := range []string{"POST /batches", "POST /lookup"} {
		f.expect(request, "PK\x03\x04", 507, `"code":"disk_full"`)
	}
}

type panickingBody struct{ io.ReadCloser }

func (panickingBody) Read([]byte) (int, error) { panic("injected") }

func TestAPanicInAnUploadFailsOnlyThatUpload(t *testing.T) {
	f := serve(t, func(r *http.Request) {
		if r.URL.Query().Get("batch") == "bad" {
			r.Body = panickingBody{r.Body}
		}
	})
	f.expect("POST /batches?batch=bad", grids, 500, "injected")
	f.expect("POST /batches?batch=good", grids, 201, `"total":3`)
}

// A lateBody reports a failed read only after the server has cancelled the request for it, and the handler has seen that.
type lateBody struct{ io.ReadCloser }

func (b lateBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		time.Sleep(300 * time.Millisecond)
	}
	return n, err
}

func TestAnIdleBodyIsBlamedBeforeTheRequestThatItCancels(t *testing.T) {
	f := serve(t, func(r *http.Request) { r.Body = lateBody{r.Body} })
	for _, request := range []string{"POST /batches", "POST /lookup"} {
		silence, client := io.Pipe()
		defer client.Close()
		f.expectOfStream(request, io.MultiReader(strings.NewReader(grids), silence), 408, `"code":"idle"`)
	}
}

func TestTheHashesOfUniqueRowsAreBoundedTogether(t *testing.T) {
	hashes := server.NewLimit("hashes", server.MaxUniqueHashes)
	status := func(unique bool, rows int) int {
		s := selection{Export: export.Export{Filter: record.Filter{Unique: unique}}, hashes: hashes}
		if err := s.reserve(rows); err != nil {
			return problemOf(err).Status
		}
		return 200
	}
	got := []int{status(true, 4_000_001), status(true, 3_000_000), status(true, 2_000_000), status(true, 1_000_000), status(false, 1<<40)}
	if !slices.Equal(got, []int{413, 200, 429, 200, 200}) {
		t.Errorf("got %v", got)
	}
}
