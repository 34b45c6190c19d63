//go:build unix

package testenv

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// doomedRun is a test run that is about to be killed. Its processes all inherit its file 3, and would run for an hour.
func doomedRun(t *testing.T, mark string) {
	Finally(t, `touch "$1"`, mark)
	start := func(script string) *Process {
		p := Start(t, Command("sh", "-c", script))
		Eventually(t, "it runs", func() bool { return p.Out.String() != "" })
		return p
	}
	start("trap '' HUP; sleep 3600 & echo has a child; wait")
	start("trap '' HUP; echo will be frozen; exec sleep 3600").Signal(syscall.SIGSTOP)
	fmt.Println(os.Getpid(), "is ready")
	time.Sleep(time.Hour)
}

func TestNoProcessOutlivesAKilledRun(t *testing.T) {
	if mark := os.Getenv("DOOMED_RUN"); mark != "" {
		doomedRun(t, mark)
	}
	for _, program := range []string{"sh", "sleep", "touch"} {
		Need(t, program)
	}
	for _, victim := range []string{"the test binary", "its parent"} {
		t.Run(victim, func(t *testing.T) {
			held, holder, err := os.Pipe()
			Check(t, err)
			defer held.Close()
			mark := filepath.Join(t.TempDir(), "mark")
			cmd := Command("sh", "-c", `"$0" -test.run ^TestNoProcessOutlivesAKilledRun$ & wait`, os.Args[0])
			cmd.Env, cmd.ExtraFiles = append(os.Environ(), "DOOMED_RUN="+mark, "TMPDIR="+t.TempDir()), []*os.File{holder}
			parent := Start(t, cmd)
			holder.Close()
			Eventually(t, "the run is ready", func() bool { return strings.Contains(parent.Out.String(), "is ready") })

			pid := parent.Process.Pid
			if victim == "the test binary" {
				Must(fmt.Sscan(parent.Out.String(), &pid))
			}
			Check(t, syscall.Kill(pid, syscall.SIGKILL))

			// The pipe ends when the last process that holds it does.
			Check(t, held.SetReadDeadline(time.Now().Add(Deadline)))
			if _, err := io.ReadAll(held); err != nil {
				t.Fatalf("a process has outlived the run: %v", err)
			}
			if _, err := os.Stat(mark); err != nil {
				t.Errorf("the script of Finally has not run: %v", err)
			}
		})
	}
}
