// Package testenv starts real programs for tests and benchmarks.
//
// Some helpers are too slow for "go test ./...", and need the build tag full. They are those for
// a Cluster, nginx, an S3 server, Arrow, DuckDB, and builds of earlier releases.
package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

// Need returns the path of the first of the programs that is installed. Without
// one the test is skipped, and in CI it fails.
func Need(t testing.TB, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Lack(t, programs[0]+" is not installed")
	return ""
}

// Lack skips a test that cannot run here, and in CI fails it.
func Lack(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip("skipped: " + why)
}

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Deadline is a generous bound against hangs.
const Deadline = 3 * time.Minute

// Eventually waits until ok returns true.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for start := time.Now(); !ok(); time.Sleep(min(time.Since(start)/4+5*time.Millisecond, 250*time.Millisecond)) {
		if time.Since(start) > Deadline {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// FreeAddr returns a loopback address that nothing listens on. Its port is below
// those that the system hands out, so no connection takes it while a server is down.
func FreeAddr(t testing.TB) string {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	for range 1000 {
		ports.used++
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+(os.Getpid()*211+ports.used)%20000)); err == nil {
			defer l.Close()
			return l.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}

var ports struct {
	sync.Mutex
	used int
}
