package testenv

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Setenv gives the test's own process some variables, and no others of AWS or of the Hub.
func Setenv(t testing.TB, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HF_") {
			t.Setenv(name, "") // this brings it back later
			Check(t, os.Unsetenv(name))
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// The one bucket of a test's S3 server, and its keys.
const Bucket, AccessKey, SecretKey = "grids", "TESTACCESSKEY", "test-secret-key"

// S3Env returns the variables for a process that is to reach an S3 server at addr, which may be a proxy's.
func S3Env(addr string) []string {
	return []string{
		"AWS_ENDPOINT_URL=http://" + addr, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// RefusingProxy returns the variables that send every request which is not for loopback to a proxy that refuses it.
// So no default of a library reaches out. The proxy serves until the test binary ends.
var RefusingProxy = sync.OnceValue(func() []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		LastRefused.Store(new(r.Host + r.URL.Path))
		w.WriteHeader(http.StatusForbidden)
	}))
	return []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}
})

// LastRefused is the latest request that this proxy has refused.
var LastRefused atomic.Pointer[string]
