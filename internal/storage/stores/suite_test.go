package stores_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/test/testenv"
)

// The tests of this file run against every store.

// A testStore is an empty folder in one store.
type testStore struct {
	root          string
	lists, writes bool
	// put gives a path under the root some content, without the code that is tested.
	put func(path string, data []byte)
}

// storeKinds start each kind of store. The build tag full adds S3.
var storeKinds = map[string]func(*testing.T) testStore{
	"disk": func(t *testing.T) testStore {
		dir := t.TempDir()
		return testStore{root: dir, lists: true, writes: true, put: putInFolder(t, dir)}
	},
	"web": func(t *testing.T) testStore {
		dir := t.TempDir()
		url := newFixture(t).serve(func(w http.ResponseWriter, r *http.Request) {
			data, _ := os.ReadFile(filepath.Join(dir, r.URL.Path)) // ServeFile reports a missing one
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			http.ServeFile(w, r, filepath.Join(dir, r.URL.Path))
		})
		return testStore{root: url + "/root", put: putInFolder(t, filepath.Join(dir, "root"))}
	},
	"hub": func(t *testing.T) testStore {
		_, hub := withHub(t)
		files := map[string][]byte{}
		return testStore{root: dataset + "/root", lists: true, put: func(path string, data []byte) {
			files["root/"+path] = data
			hub.Commit("main", files)
		}}
	},
}

func putInFolder(t *testing.T, dir string) func(path string, data []byte) {
	modified := time.Unix(1e9, 0)
	return func(path string, data []byte) {
		name := filepath.Join(dir, path)
		modified = modified.Add(time.Second)
		testenv.Check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testenv.Check(t, os.WriteFile(name, data, 0o600))
		testenv.Check(t, os.Chtimes(name, modified, modified))
	}
}

func onEachStore(t *testing.T, test func(t *testing.T, s testStore)) {
	for name, start := range storeKinds {
		t.Run(name, func(t *testing.T) { test(t, start(t)) })
	}
}

// stat looks a path up with stores of its own, as another process would.
func (s testStore) stat(t *testing.T, path string) (storage.Entry, error) {
	l := testenv.Must(newFixture(t).Locate(s.root)).Join(path)
	return l.Store.Stat(t.Context(), l)
}

func read(ctx context.Context, l storage.Location, listed storage.Stamp) ([]byte, error) {
	file, err := l.Open(ctx, listed)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file)
}

const oddPath = "a b/100%?#+ü.json"

func TestEveryStoreGivesAFilesBytes(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		for path, data := range map[string][]byte{"empty": {}, oddPath: []byte("odd"), "large": noise(windowSize+12345, 1)} {
			s.put(path, data)
			e := testenv.Must(s.stat(t, path))
			if e.Kind != storage.Regular || e.Stamp.Size != int64(len(data)) {
				t.Errorf("%s is of kind %d, and has %d bytes", path, e.Kind, e.Stamp.Size)
			}
			if got, err := read(t.Context(), e.Location, e.Stamp); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s gives %d bytes, and %v", path, len(got), err)
			}
		}
		if _, err := s.stat(t, "missing"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing file gives %v", err)
		}
		if _, err := newFixture(t).list(s.root + "/missing"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a walk of a missing file gives %v", err)
		}
	})
}

func TestEveryStoreWalksInOneOrder(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		want := []string{"a/b", "a.txt", "b/c/d", "out/" + storage.MarkFile, "out/rows"}
		for _, path := range want {
			s.put(path, []byte("x"))
		}
		f := newFixture(t)
		if got := f.names(s.root + "/a.txt"); !slices.Equal(got, []string{s.root + "/a.txt"}) {
			t.Errorf("a file is walked as %q", got)
		}
		if !s.lists {
			return
		}
		var outside []string
		root := testenv.Must(f.Locate(s.root))
		testenv.Check(t, root.Store.Walk(f.ctx, root, func(e storage.Entry) bool {
			if e.Kind == storage.Regular && !e.IsInOutput {
				outside = append(outside, e.Beneath)
			}
			return !e.IsInOutput
		}))
		if got := f.names(s.root); !slices.Equal(got, want) {
			t.Errorf("the folder has %q", got)
		}
		if !slices.Equal(outside, want[:3]) {
			t.Errorf("outside the output folder are %q", outside)
		}
	})
}

func TestNoStoreGivesAnotherVersionThanItListed(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		fingerprint := func() string {
			e := testenv.Must(s.stat(t, "g"))
			file := testenv.Must(e.Location.Open(t.Context(), e.Stamp))
			defer file.Close()
			return testenv.Must(e.Location.Store.Fingerprint(e.Location, testenv.Must(file.Stamp())))
		}
		s.put("g", []byte("old"))
		listed, before := testenv.Must(s.stat(t, "g")), fingerprint()
		s.put("other", nil)
		if fingerprint() != before {
			t.Error("the fingerprint has changed, although the file has not")
		}
		s.put("g", []byte("new"))
		if fingerprint() == before {
			t.Error("the fingerprint is the same, although the file has changed")
		}
		if got, err := read(t.Context(), listed.Location, listed.Stamp); err == nil && string(got) != "old" {
			t.Errorf("the listed file has %q", got)
		}
	})
}

func TestEveryStoreKeepsATaskInsideItsRoot(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		s.put("inner/"+oddPath, []byte("in"))
		s.put("outside", []byte("out"))
		f := newFixture(t)
		inside := testenv.Must(f.list(testenv.Must(f.Locate(s.root)).Join("inner/" + oddPath).String()))[0]
		outside := testenv.Must(f.list(s.root + "/outside"))[0]
		root := testenv.Must(f.DataRoot(s.root + "/inner"))
		if path, err := root.Store.PathInRoot(root, inside.Location); path != oddPath {
			t.Errorf("the path in the root is %q, with %v", path, err)
		}
		if path, err := root.Store.PathInRoot(root, outside.Location); err == nil {
			t.Errorf("a file outside the root has the path %q", path)
		}

		onWorker := testenv.Must(newFixture(t).DataRoot(s.root + "/inner"))
		if got, err := read(f.ctx, onWorker.Confine(oddPath), inside.Stamp); string(got) != "in" {
			t.Errorf("a worker reads %q, with %v", got, err)
		}
		for _, path := range []string{"../outside", "a b/../../outside", "/outside"} {
			if _, err := read(f.ctx, onWorker.Confine(path), outside.Stamp); err == nil || !strings.Contains(err.Error(), "outside the data root") {
				t.Errorf("%s gives %v", path, err)
			}
		}
		beside, _ := root.Store.Beside(inside.Location, "../../outside")
		if e, err := root.Store.Stat(f.ctx, beside); err != nil || e.Stamp.Size != 3 {
			t.Errorf("the path from one file to another leads to %s, with %v", beside, err)
		}
	})
}

func TestEveryStoreWritesAFileWholeOrNotAtAll(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		f, name := newFixture(t), s.root+"/g"
		s.put("g", []byte("old"))
		o, err := f.Create(f.ctx, name, storage.OutputOptions{})
		if !s.writes {
			if _, dirErr := f.OutputDir(s.root); !errors.Is(err, storage.ErrUnusable) || !errors.Is(dirErr, storage.ErrUnusable) {
				t.Errorf("writing gives %v and %v", err, dirErr)
			}
			return
		}
		testenv.Check(t, err)
		testenv.Must(o.Write([]byte("half")))
		o.Abort()
		if got := testenv.Must(readAll(f.open(name))); string(got) != "old" || len(f.names(s.root)) != 1 {
			t.Errorf("after an abort, the file has %q, and the folder %q", got, f.names(s.root))
		}
		testenv.Check(t, f.write(name, []byte("new")))
		if got := testenv.Must(readAll(f.open(name))); string(got) != "new" {
			t.Errorf("the file has %q", got)
		}
		if _, err := f.Create(f.ctx, name, storage.OutputOptions{Inputs: []string{name}}); !errors.Is(err, storage.ErrIsInput) {
			t.Errorf("replacing an input gives %v", err)
		}
	})
}

func TestEveryStoreThatWritesHasOutputFolders(t *testing.T) {
	onEachStore(t, func(t *testing.T, s testStore) {
		if !s.writes {
			return
		}
		f := newFixture(t)
		l := testenv.Must(f.OutputDir(s.root + "/out/"))
		testenv.Check(t, l.Store.MakeDir(l))
		dir := testenv.Must(f.openDir(s.root, "out"))
		defer dir.Close()
		testenv.Check(t, dir.WriteNewFile(f.ctx, storage.MarkFile, []byte("first")))
		if err := dir.WriteNewFile(f.ctx, storage.MarkFile, []byte("second")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a second mark gives %v", err)
		}
		if got := testenv.Must(dir.ReadFile(f.ctx, storage.MarkFile)); string(got) != "first" {
			t.Errorf("the mark has %q", got)
		}

		o := storage.NewOutput(testenv.Must(dir.Create(f.ctx, oddPath)), oddPath, nil)
		testenv.Must(o.Write([]byte("rows")))
		testenv.Check(t, o.Commit())
		contents := testenv.Must(dir.Contents(f.ctx))
		if !slices.Equal(contents.Visible, []string{oddPath}) || !contents.Has(storage.MarkFile) {
			t.Errorf("the folder shows %q", contents.Visible)
		}
		if listed := testenv.Must(contents.Stamp(oddPath)); listed.Text() != o.Stamp().Text() {
			t.Errorf("the writer's stamp is %s, and the folder's %s", o.Stamp().Text(), listed.Text())
		}
		if err := dir.WriteFile(f.ctx, "../x", nil); !errors.Is(err, storage.ErrBadName) {
			t.Errorf("a name outside the folder gives %v", err)
		}
	})
}
