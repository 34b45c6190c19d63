package stores_test

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

// These are the sizes that the stores use.
const spanSize, windowSize, partSize = 8 << 20, 512 << 10, 8 << 20

type fixture struct {
	*stores.Set
	t   *testing.T
	ctx context.Context
	log *testenv.Buffer
}

func newFixture(t *testing.T) fixture {
	timings := testenv.Quick
	timings.Grace = 5 * time.Second // on a busy machine, the last parts of an upload and its abort take longer than a few quick beats
	return fixtureWith(t, stores.Options{Timings: timings})
}

func fixtureWith(t *testing.T, opts stores.Options) fixture {
	f := fixture{t: t, ctx: t.Context(), log: new(testenv.Buffer)}
	opts.Log = slog.New(slog.NewTextHandler(f.log, nil))
	f.Set = stores.New(opts)
	return f
}

func (f fixture) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	return server.URL
}

// list returns the files that a walk finds.
func (f fixture) list(name string) (files []storage.Entry, _ error) {
	l, err := f.Locate(name)
	if err != nil {
		return nil, err
	}
	err = l.Store.Walk(f.ctx, l, func(e storage.Entry) bool {
		if e.Kind == storage.Regular {
			files = append(files, e)
		}
		return true
	})
	return files, err
}

// names returns the paths in a folder, or the whole name of a file.
func (f fixture) names(name string) (names []string) {
	f.t.Helper()
	files, err := f.list(name)
	testenv.Check(f.t, err)
	for _, e := range files {
		names = append(names, cmp.Or(e.Beneath, e.Location.String()))
	}
	return names
}

// open opens the first file that a walk finds.
func (f fixture) open(name string) storage.File {
	f.t.Helper()
	files, err := f.list(name)
	testenv.Check(f.t, err)
	file, err := files[0].Location.Open(f.ctx, files[0].Stamp)
	testenv.Check(f.t, err)
	f.t.Cleanup(func() { file.Close() })
	return file
}

func (f fixture) openDir(root, path string) (storage.OutputDir, error) {
	l := testenv.Must(f.Locate(root))
	return l.Store.OpenDir(l, path)
}

func (f fixture) write(name string, data []byte) error {
	o, err := f.Create(f.ctx, name, storage.OutputOptions{})
	if err != nil {
		return err
	}
	defer o.Abort()
	for piece := range slices.Chunk(data, 300_001) {
		if _, err := o.Write(piece); err != nil {
			return err
		}
	}
	return o.Commit()
}

func readAll(file storage.File) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
}

func noise(size int, seed byte) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return data
}
