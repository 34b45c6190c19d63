//go:build full

package stores_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/test/testenv"
)

// withS3 gives the process a server, behind handle.
func withS3(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) (fixture, *testenv.S3) {
	s3 := testenv.StartS3(t)
	testenv.Setenv(t, testenv.S3Env(testenv.StartBefore(t, s3.Addr, handle))...)
	return newFixture(t), s3
}

func passOn(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	testenv.Must(w.Write(data))
	w.Close()
	return packed.Bytes()
}

func TestNoReplyThatDiffersFromItsListingIsTakenForTheObject(t *testing.T) {
	plain := bytes.Repeat([]byte("[[0,0],[0,0]]\n"), 20_000)
	stored := gzipped(plain)
	etag, wholeRange := fmt.Sprintf(`"%x"`, md5.Sum(stored)), fmt.Sprintf("bytes 0-%d/%d", len(stored)-1, len(stored))
	type reply struct {
		header map[string]string
		body   []byte
	}
	var current atomic.Pointer[reply]
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("list-type") {
			next.ServeHTTP(w, r)
			return
		}
		now := current.Load()
		for name, value := range now.header {
			w.Header().Set(name, value)
		}
		if now.header["Content-Range"] != "" {
			w.WriteHeader(http.StatusPartialContent)
		}
		_ = http.NewResponseController(w).Flush() // so that it adds no length
		_, _ = w.Write(now.body)
	})
	s3.Put(t, "g.jsonl", stored)
	for _, body := range [][]byte{plain, plain[:100], stored} {
		length := strconv.Itoa(len(body))
		for _, header := range []map[string]string{
			{}, {"ETag": etag}, {"ETag": "W/" + etag}, {"Content-Length": length}, {"ETag": etag, "Content-Length": length}, {"ETag": "W/" + etag, "Content-Length": length},
			{"ETag": etag, "Content-Range": wholeRange}, {"ETag": etag, "Content-Range": wholeRange, "Content-Length": length},
		} {
			current.Store(&reply{header, body})
			got, err := readAll(f.open(bucket))
			isDoubtful := len(header) == 1 && strings.HasPrefix(header["ETag"], "W/")
			if isRight := bytes.Equal(body, stored) && !isDoubtful; isRight && !bytes.Equal(got, stored) || !isRight && (err == nil || len(got) > 0) {
				t.Errorf("%d bytes with %v give %d, and %v", len(body), header, len(got), err)
			}
		}
	}
}

func TestRequestsSuitLookAlikeServers(t *testing.T) {
	var seen testenv.Buffer
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		fmt.Fprintln(&seen, r.URL, r.Header)
		if r.Method == http.MethodPut && r.ContentLength < 0 {
			t.Errorf("%s has no length", r.URL)
		}
		r.Header.Set("Accept-Encoding", r.Header.Get("Accept-Encoding")+",gzip(gfe)") // as Google's front end does
		w.Header().Set("Expires", "0")
		next.ServeHTTP(w, r)
	})
	const key = "a b+ü%?#/x=1&y"
	data := noise(partSize+1, 1)
	testenv.Check(t, f.write(bucket+"/"+key, data))
	if got := testenv.Must(readAll(f.open(bucket + "/a b+ü%?#"))); !bytes.Equal(got, data) || !bytes.Equal(s3.Get(t, key), data) {
		t.Errorf("got %d bytes", len(got))
	}
	for _, unwanted := range []string{"x-id", "content-md5", "checksum", "trailer", "aws-chunked", "expect:"} {
		if strings.Contains(strings.ToLower(seen.String()), unwanted) {
			t.Errorf("%s is in:\n%s", unwanted, &seen)
		}
	}
}

func TestAnObjectAppearsWholeThroughFailures(t *testing.T) {
	s3 := testenv.StartS3(t)
	flaky := testenv.StartFlaky(t, s3.Addr, 0.4)
	testenv.Setenv(t, testenv.S3Env(flaky.Addr)...)
	f := newFixture(t)
	dir := testenv.Must(f.openDir(bucket, "out"))
	for i, size := range []int{0, 1, 5, 5, 5, 5, 5, partSize, 2*partSize + 1} {
		name, data := strconv.Itoa(i), noise(size, byte(i))
		testenv.Check(t, f.write(bucket+"/"+name, data))
		o := storage.NewOutput(testenv.Must(dir.Create(f.ctx, name)), name, nil)
		testenv.Must(o.Write(data))
		testenv.Check(t, o.Commit())
		if !bytes.Equal(s3.Get(t, name), data) || !bytes.Equal(s3.Get(t, "out/"+name), data) {
			t.Errorf("%d bytes have changed", size)
		}
		listed := testenv.Must(testenv.Must(dir.Contents(f.ctx)).Stamp(name))
		opened := testenv.Must(dir.Open(f.ctx, name))
		defer opened.Close()
		if o.Stamp() != listed || testenv.Must(opened.Stamp()) != listed {
			t.Errorf("the writer's stamp is %v, and the list's is %v", o.Stamp(), listed)
		}
	}
	if left := s3.Unfinished(t); len(left) > 0 || flaky.Failed.Load() == 0 || flaky.Cut.Load() == 0 {
		t.Errorf("%q are unfinished, after %d failures and %d cuts", left, flaky.Failed.Load(), flaky.Cut.Load())
	}
}

func TestAFailedUploadIsAbortedAndReplacesNothing(t *testing.T) {
	var failing atomic.Pointer[string]
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch isLast := r.Method == http.MethodPost && r.URL.Query().Has("uploadId"); {
		case *failing.Load() == "part" && r.URL.Query().Get("partNumber") == "2":
			testenv.Must(io.Copy(io.Discard, r.Body))
			w.WriteHeader(http.StatusForbidden)
		case *failing.Load() == "end" && isLast:
			fmt.Fprint(w, "  <Error><Code>InternalError</Code></Error>") // with the status 200
		default:
			next.ServeHTTP(w, r)
		}
	})
	s3.Put(t, "g", []byte("old"))
	data := noise(2*partSize+1, 1)
	for where, want := range map[string]string{"part": "403", "end": "at each of"} {
		failing.Store(&where)
		if err := f.write(bucket+"/g", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a failed %s gives %v", where, err)
		}
	}
	failing.Store(new("nothing"))
	o := testenv.Must(f.Create(f.ctx, bucket+"/g", storage.OutputOptions{}))
	if _, err := io.Copy(o, io.MultiReader(bytes.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil || o.Abort() != "" || o.Commit() == nil {
		t.Error("an upload went on after its reader had failed")
	}
	if got, left := s3.Get(t, "g"), s3.Unfinished(t); string(got) != "old" || len(left) > 0 {
		t.Errorf("the object has %d bytes, and %q are unfinished", len(got), left)
	}
}

func TestAWriterWhoseUploadIsAbortedKnowsThatTheObjectIsNotItsOwn(t *testing.T) {
	var meanwhile func()
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			meanwhile()
		}
		next.ServeHTTP(w, r)
	})
	dir := testenv.Must(f.openDir(bucket, "."))
	meanwhile = func() { testenv.Check(t, dir.RemoveUnfinished(f.ctx, []string{"g"})) }
	s3.Put(t, "g", []byte("old"))
	s3.BeginUpload(t, "g2")
	if err := f.write(bucket+"/g", []byte("new")); !errors.Is(err, storage.ErrOutputLost) || !slices.Equal(s3.Unfinished(t), []string{"g2"}) {
		t.Errorf("got %v, and %q are unfinished", err, s3.Unfinished(t))
	}
}

func TestAMarkIsCreatedOnce(t *testing.T) {
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/plain") && r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotImplemented)
			return
		}
		next.ServeHTTP(w, r)
	})
	dir := testenv.Must(f.openDir(bucket+"/a", "b"))
	testenv.Check(t, cmp.Or(dir.WriteNewFile(f.ctx, "mark", []byte("1")), dir.WriteNewFile(f.ctx, "plain", nil)))
	if err := dir.WriteNewFile(f.ctx, "mark", []byte("2")); !errors.Is(err, fs.ErrExist) || string(s3.Get(t, "a/b/mark")) != "1" || !strings.Contains(f.log.String(), "exclusively") {
		t.Errorf("got %v, and logged: %s", err, f.log)
	}
}

func TestNoNameLeadsOutOfAPrefix(t *testing.T) {
	f, s3 := withS3(t, passOn)
	dir := testenv.Must(f.openDir(bucket+"/root", "."))
	for _, name := range []string{"../x", "a/../../x", "/x", `..\x`, "", "a//b"} {
		_, openErr := f.openDir(bucket+"/root", name)
		if _, err := dir.Create(f.ctx, name); err == nil || openErr == nil || dir.WriteFile(f.ctx, name, nil) == nil {
			t.Errorf("%q is taken", name)
		}
	}
	if keys := s3.Keys(t, ""); len(keys) > 0 {
		t.Errorf("the bucket has %q", keys)
	}
}

func TestChecksumsAreSentIfTheAWSSettingsAskForThem(t *testing.T) {
	var seen testenv.Buffer
	f, s3 := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		fmt.Fprint(&seen, r.Header.Get("X-Amz-Checksum-Crc32"))
		next.ServeHTTP(w, r)
	})
	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
	testenv.Check(t, f.write(bucket+"/g", []byte("data")))
	if got := s3.Get(t, "g"); string(got) != "data" || seen.String() == "" {
		t.Errorf("the object has %q, and its checksum was %q", got, &seen)
	}
}

// versitygw says so if another process aborts an upload while its parts are being joined.
func TestAnInvalidPartMeansThatTheUploadIsLost(t *testing.T) {
	f, _ := withS3(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			http.Error(w, "<Error><Code>InvalidPart</Code></Error>", http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	if err := f.write(bucket+"/g", []byte("data")); !errors.Is(err, storage.ErrOutputLost) {
		t.Errorf("got %v", err)
	}
}

func init() {
	storeKinds["s3"] = func(t *testing.T) testStore {
		s3 := testenv.StartS3(t)
		testenv.Setenv(t, testenv.S3Env(s3.Addr)...)
		return testStore{root: bucket + "/root", lists: true, writes: true, put: func(path string, data []byte) { s3.Put(t, "root/"+path, data) }}
	}
}
