package storage_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/test/testenv"
)

const bucket = "s3://" + testenv.Bucket

func TestAListThatCannotGoOnIsAnError(t *testing.T) {
	f := newFixture(t)
	var page string
	testenv.Setenv(t, testenv.S3Env(strings.TrimPrefix(f.serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }), "http://"))...)
	const first = "<ListBucketResult><Contents><Key>a</Key><Size>1</Size></Contents>"
	for _, page = range []string{first, first + "<IsTruncated>true</IsTruncated></ListBucketResult>", "", "<html>a login page"} {
		if l, err := f.List(f.ctx, bucket); err == nil {
			t.Errorf("%q gives %d objects", page, len(l.Objects))
		}
	}
}

// These hosts are never looked up: the requests end at the proxy of TestMain.
func TestAnEndpointIsUsedAsItIsGiven(t *testing.T) {
	for endpoint, want := range map[string]string{
		"s3.eu-west-1.amazonaws.com": "grids.s3.eu-west-1.amazonaws.com/g", "s3-fips.us-east-2.amazonaws.com": "grids.s3-fips.us-east-2.amazonaws.com/g",
		"store.invalid:9000": "store.invalid:9000/grids/g", "store.invalid/v1/s3": "store.invalid/v1/s3/grids/g",
	} {
		testenv.Setenv(t, testenv.S3Env(endpoint)...)
		dir := testenv.Must(newFixture(t).OpenOutputDir(bucket, "."))
		if _, err := dir.ReadFile(t.Context(), "g"); !storage.IsDenial(err) || *testenv.LastRefused.Load() != want {
			t.Errorf("%s gives a request for %s, and %v", endpoint, *testenv.LastRefused.Load(), err)
		}
	}
}
