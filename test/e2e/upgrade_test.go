//go:build unix && full && record

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// This test builds the last release, so it needs the history of a clone. "make upgrade-test" runs it.
func TestProcessesOfTheLastReleaseAreNamedAndThenLockedOut(t *testing.T) {
	s, r, d := sharing(t, 10_000)
	old := s
	old.binary = binaries.Released(t, testenv.LastRelease)
	enqueuer, rest := old.halfway(d)
	worker, proxy := heldWorker(old, r)
	pid := fmt.Sprint("the worker with PID ", worker.Process.Pid)
	testenv.Eventually(t, "it is listed", func() bool { return old.run(0, "workers").Out.String() != "" })
	s.fails(3, "status", "earlier release", pid, `the command that submits the batch "b"`, "stop them")
	s.fails(3, "worker", pid)
	if got := old.status("b"); got.State != "submitting" {
		t.Fatalf("the old release now reads %+v", got)
	}

	rest()
	enqueuer.Expect(0)
	worker.Signal(syscall.SIGSTOP)
	testenv.Eventually(t, "the batch is migrated", func() bool { return s.status("b").State == "running" })
	proxy.Set(testenv.Faults{})
	worker.Signal(syscall.SIGCONT)
	testenv.Eventually(t, "the old worker has tried its commits", func() bool { return strings.Contains(old.run(0, "workers").Out.String(), `"active":0`) })
	if got := s.status("b"); got.Done > 0 || got.Waiting != "no worker" {
		t.Errorf("the status is %+v", got)
	}
	old.fails(3, "results b", "upgrade snakeq")
	s.worker()
	s.finish("b", d)
}
