package stores_test

import (
	"bytes"
	"cmp"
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

	"github.com/snakeq/snakeq/internal/base/timing"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

const dataset = "hf://datasets/" + testenv.HubRepo

func withHub(t *testing.T, env ...string) (fixture, *testenv.Hub) {
	hub := testenv.StartHub(t)
	testenv.Setenv(t, append(hub.Env(), env...)...)
	return newFixture(t), hub
}

func TestTheHubIsListedAsAFolderIs(t *testing.T) {
	f, hub := withHub(t)
	files := map[string][]byte{"a/b c/100%?#.json": []byte("odd"), "a/b c.json": nil, "top.json": nil}
	want := []string{"b c/100%?#.json", "b c.json"}
	for i := range 20 {
		want = append(want, fmt.Sprintf("many/%02d", i))
		files["a/"+want[len(want)-1]] = nil
	}
	hub.Commit("main", files)
	first := hub.Commit("refs/convert/parquet", map[string][]byte{"x/0.parquet": nil})
	hub.Commit("team/next", map[string][]byte{"next": nil})
	for url, want := range map[string][]string{
		"/a": want, "/a/": want, "@main/a/b c": {"100%?#.json"}, "/top.json": {dataset + "/top.json"}, "/a/many/19": {dataset + "/a/many/19"},
		"@refs/convert/parquet": {"x/0.parquet"}, "@refs%2Fconvert%2Fparquet/x": {"0.parquet"}, "@" + first + "/": {"x/0.parquet"},
		"@refs/convert/parquet/x/0.parquet": {dataset + "@refs/convert/parquet/x/0.parquet"}, "@team%2Fnext": {"next"},
	} {
		if got := f.names(dataset + url); !slices.Equal(got, want) {
			t.Errorf("%s has %q", url, got)
		}
	}
	if got := testenv.Must(readAll(f.open(dataset + "/a/b c/100%?#.json"))); string(got) != "odd" {
		t.Errorf("got %q", got)
	}
}

func TestAFileOnTheHubIsResolvedOnceAndAgainWhenThatExpires(t *testing.T) {
	f, hub := withHub(t)
	data := noise(3*spanSize, 1)
	hub.Commit("main", map[string][]byte{"g": data})
	for resolves := range int64(3) {
		for range 2 {
			file := f.open(dataset + "/g")
			file.Expect(0, int64(len(data)))
			if got := testenv.Must(readAll(file)); !bytes.Equal(got, data) || hub.Resolves.Load() != resolves+1 {
				t.Errorf("got %d bytes after %d resolves", len(got), hub.Resolves.Load())
			}
		}
		hub.Expire()
	}
}

func TestAJobKeepsItsCommitAndAStampOutlastsIt(t *testing.T) {
	f, hub := withHub(t)
	hub.Commit("main", map[string][]byte{"d/g": []byte("old"), "same": []byte("same")})
	stamp := func(f fixture, path string) storage.Stamp {
		return testenv.Must(f.open(dataset + path).Stamp())
	}
	listed := stamp(f, "/d/g")
	hub.Commit("main", map[string][]byte{"d/g": []byte("new"), "same": []byte("same")})
	later := newFixture(t)
	fingerprint := func(f fixture, path string) string {
		l := testenv.Must(f.Locate(dataset + path))
		return testenv.Must(l.Store.Fingerprint(l, stamp(f, path)))
	}
	if stamp(f, "/d/g") != listed {
		t.Error("a job has moved on to the new commit")
	}
	if fingerprint(later, "/d/g") == fingerprint(f, "/d/g") || fingerprint(later, "/same") != fingerprint(f, "/same") {
		t.Error("a fingerprint does not follow the content")
	}
	for _, name := range []string{"hf://datasets", "hf://datasets/lab/", dataset, dataset + "@other/d"} {
		root := testenv.Must(later.DataRoot(name))
		path := testenv.Must(root.Store.PathInRoot(root, testenv.Must(later.Locate(dataset+"@main/d/g"))))
		if got := testenv.Must(readAll(testenv.Must(root.Confine(path).Open(f.ctx, listed)))); string(got) != "old" {
			t.Errorf("a worker with the root %s reads %q", name, got)
		}
		if _, err := root.Confine(path).Open(f.ctx, storage.Stamp{Size: 3}); err == nil || !strings.Contains(err.Error(), "same kind of store") {
			t.Errorf("a file that was listed on disk gives %v", err)
		}
	}
}

func TestTheHubsQuotaIsWaitedForHoweverLong(t *testing.T) {
	_, hub := withHub(t)
	f := fixtureWith(t, stores.Options{Timings: timing.Every(time.Millisecond)})
	hub.Commit("main", map[string][]byte{"g": nil})
	hub.SpendQuota(1500 * time.Millisecond) // the client's patience is 300 ms
	f.names(dataset)
	if log := f.log.String(); hub.Limited.Load() != 1 || !strings.Contains(log, "waiting for hf://datasets") || !strings.Contains(log, "for=2s") {
		t.Errorf("after %d refusals, it has logged: %s", hub.Limited.Load(), log)
	}
}

func TestErrorsOfTheHub(t *testing.T) {
	f, hub := withHub(t, "HF_TOKEN=hunter2")
	hub.Token = "another"
	hub.Commit("main", map[string][]byte{"d/g": []byte("x")})
	for name, want := range map[string]string{
		"hf://datasets/lab/typo": "HF_TOKEN", dataset + "@typo": "no such revision", dataset + "/typo": "no such file", dataset + "/typo/g": "no such file",
		dataset + "/d/g/": "no such file", "hf://datasets/lab": "OWNER/REPO", "hf://lab/mazes": "OWNER/REPO", dataset + "/../x": "OWNER/REPO",
		dataset + "@": "OWNER/REPO", "hf://me:hunter2@datasets/lab/mazes": "HF_TOKEN",
	} {
		_, err := f.list(name)
		if said := fmt.Sprint(stores.Redact(name), err); !strings.Contains(said, want) || strings.Contains(said, "hunter2") || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrUnusable) {
			t.Errorf("%s gives %s", name, said)
		}
	}
	if _, err := readAll(f.open(dataset + "/d/g")); err == nil || !strings.Contains(err.Error(), "is gated") || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("a gated file gives %v", err)
	}
}

func TestWhereTheHubsTokenComesFrom(t *testing.T) {
	_, hub := withHub(t)
	hub.Token = "hunter2"
	hub.Commit("main", map[string][]byte{"g": []byte("x")})
	for variable, file := range map[string]string{"HOME": ".cache/huggingface/token", "XDG_CACHE_HOME": "huggingface/token", "HF_HOME": "token", "HF_TOKEN_PATH": ""} {
		dir := filepath.Join(t.TempDir(), "place")
		file = filepath.Join(dir, file)
		testenv.Check(t, cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("hunter2\r\n"), 0o600)))
		testenv.Setenv(t, "HF_ENDPOINT="+hub.URL+"/", "XDG_CACHE_HOME=", variable+"="+dir)
		if _, err := readAll(newFixture(t).open(dataset + "/g")); err != nil {
			t.Errorf("%s gives %v", variable, err)
		}
	}
	for _, variable := range []string{"HF_TOKEN=hunter2\nmore", "HF_ENDPOINT=http://me:hunter2@127.0.0.1"} {
		testenv.Setenv(t, append(hub.Env(), variable)...)
		if _, err := newFixture(t).list(dataset); !errors.Is(err, storage.ErrUnusable) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", variable, err)
		}
	}
}

func TestTheNextPageOnAnotherHostGetsNoToken(t *testing.T) {
	f, hub := withHub(t)
	hub.Commit("main", map[string][]byte{"g": nil})
	var seen testenv.Buffer
	other := f.serve(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(&seen, r.Header)
		fmt.Fprint(w, `[{"type":"file","path":"h","size":1,"oid":"1"}]`)
	})
	mirror := testenv.StartBefore(t, strings.TrimPrefix(hub.URL, "http://"), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/tree/") {
			w.Header().Set("Link", `</first>; rel="prev", <`+other+`/page>; rel="next"`)
		}
		next.ServeHTTP(w, r)
	})
	testenv.Setenv(t, "HF_ENDPOINT=http://"+mirror, "HF_TOKEN=hunter2")
	if got := f.names(dataset); !slices.Equal(got, []string{"g", "h"}) || strings.Contains(seen.String(), "hunter2") {
		t.Errorf("it has listed %q, and sent %s", got, &seen)
	}
}

func TestASignedAddressThatServesOneRange(t *testing.T) {
	data := noise(5*spanSize, 1)
	for binding, mostResolves := range map[testenv.Binding]int64{testenv.ToResolvedRange: 1, testenv.ToFirstRequest: 6} {
		f, hub := withHub(t)
		hub.Binding = binding
		hub.Commit("main", map[string][]byte{"g": data})
		file := f.open(dataset + "/g")
		file.Expect(0, int64(len(data)))
		if got := testenv.Must(readAll(file)); !bytes.Equal(got, data) {
			t.Errorf("got %d bytes", len(got))
		}
		if n := hub.Resolves.Load(); n > mostResolves {
			t.Errorf("six ranges took %d resolves, want at most %d", n, mostResolves)
		}

		// Once the store knows the server, it wastes no request.
		refused := hub.Refused.Load()
		if got := testenv.Must(readAll(f.open(dataset + "/g"))); !bytes.Equal(got, data) || hub.Refused.Load() > refused {
			t.Errorf("a second reading got %d bytes, and %d refusals", len(got), hub.Refused.Load()-refused)
		}
	}
}

func TestAMirrorThatSendsTheFileItselfIsAskedForRanges(t *testing.T) {
	f, hub := withHub(t)
	data := noise(2*windowSize, 1)
	hub.Commit("main", map[string][]byte{"g": data})
	var ranges testenv.Buffer
	mirror := testenv.StartBefore(t, strings.TrimPrefix(hub.URL, "http://"), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.Contains(r.URL.Path, "/resolve/") {
			next.ServeHTTP(w, r)
			return
		}
		fmt.Fprintf(&ranges, "[%s]", r.Header.Get("Range"))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
	testenv.Setenv(t, "HF_ENDPOINT=http://"+mirror)
	last := make([]byte, 1)
	testenv.Must(f.open(dataset+"/g").ReadAt(last, int64(len(data)-1)))
	if want := fmt.Sprintf("[][bytes=%d-%[1]d]", len(data)-1); ranges.String() != want || last[0] != data[len(data)-1] {
		t.Errorf("the mirror was asked for %s, want %s", &ranges, want)
	}
}

func TestTheHubsTokenIsReadAgainWhenItIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	testenv.Check(t, os.WriteFile(file, []byte("expired"), 0o600))
	f, hub := withHub(t, "HF_TOKEN_PATH="+file)
	hub.Token = "renewed"
	hub.Commit("main", map[string][]byte{"g": []byte("x")})
	if _, err := readAll(f.open(dataset + "/g")); !errors.Is(err, storage.ErrDenied) {
		t.Fatalf("the old token gives %v", err)
	}
	testenv.Check(t, os.WriteFile(file, []byte("renewed"), 0o600))
	if _, err := readAll(f.open(dataset + "/g")); err != nil {
		t.Errorf("the new token gives %v", err)
	}
}
