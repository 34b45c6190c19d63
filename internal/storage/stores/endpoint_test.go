package stores_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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
		if l, err := f.list(bucket); err == nil {
			t.Errorf("%q gives %d objects", page, len(l))
		}
	}
}

// These hosts are never looked up: the requests end at the proxy of TestMain.
func TestAnEndpointIsUsedAsItIsGiven(t *testing.T) {
	for endpoint, want := range map[string]string{
		"s3.eu-west-1.amazonaws.com": "grids.s3.eu-west-1.amazonaws.com/g", "s3-fips.us-east-2.amazonaws.com": "grids.s3-fips.us-east-2.amazonaws.com/g",
		"store.invalid:9000": "store.invalid:9000/grids/g", "store.invalid/v1/s3": "store.invalid/v1/s3/grids/g",
		"cwobject.com": "grids.cwobject.com/g", "cos.ap-beijing.myqcloud.com": "grids.cos.ap-beijing.myqcloud.com/g",
	} {
		testenv.Setenv(t, testenv.S3Env(endpoint)...)
		dir := testenv.Must(newFixture(t).openDir(bucket, "."))
		if _, err := dir.ReadFile(t.Context(), "g"); !errors.Is(err, storage.ErrDenied) || *testenv.LastRefused.Load() != want {
			t.Errorf("%s gives a request for %s, and %v", endpoint, *testenv.LastRefused.Load(), err)
		}
	}
}

func TestTheAddressingStyleOfTheAWSSettingsIsHonoured(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config")
	const profiles = "[default]\ns3 =\n  addressing_style = virtual\n[profile plain]\nregion = us-east-1\n"
	testenv.Check(t, os.WriteFile(config, []byte(profiles), 0o600))
	for setting, want := range map[string]string{
		"AWS_REGION=us-east-1":         "grids.store.invalid/g",
		"AWS_PROFILE=plain":            "store.invalid/grids/g",
		"AWS_S3_ADDRESSING_STYLE=path": "store.invalid/grids/g",
	} {
		t.Run(setting, func(t *testing.T) {
			testenv.Setenv(t, append(testenv.S3Env("store.invalid"), "AWS_CONFIG_FILE="+config, setting)...)
			dir := testenv.Must(newFixture(t).openDir(bucket, "."))
			if _, err := dir.ReadFile(t.Context(), "g"); *testenv.LastRefused.Load() != want {
				t.Errorf("the request was for %s, and gave %v", *testenv.LastRefused.Load(), err)
			}
		})
	}
}

func TestTheEnvironmentIsLeftAlone(t *testing.T) {
	testenv.Setenv(t, append(testenv.S3Env("store.invalid"), "AWS_PROFILE=default")...)
	_, err := newFixture(t).list(bucket)
	if got := os.Getenv("AWS_PROFILE"); got != "default" {
		t.Errorf("AWS_PROFILE is %q, after %v", got, err)
	}
}
