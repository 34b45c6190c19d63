//go:build unix

package testenv

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A test binary that is killed, or that meets its timeout, runs no cleanup. So other processes clean up for it.
// Each of these watchdogs reads a pipe, which the system closes however the test binary ends.

// startWatchdog runs a shell script once trigger is closed, or this process has ended.
// The watchdog leads a process group of its own, so a signal to the test run's group misses it.
func startWatchdog(script string, args ...string) (_ *exec.Cmd, trigger io.Closer) {
	// The system sends SIGHUP to an orphaned group that has a stopped process.
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP; read -r line; " + script, "watchdog"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	trigger = Must(cmd.StdinPipe())
	Must(0, cmd.Start())
	return cmd, trigger
}

// groupLeader kills its process group when the test binary ends.
var groupLeader = sync.OnceValue(func() *exec.Cmd {
	cmd, _ := startWatchdog("kill -s KILL 0")
	return cmd // it keeps the trigger from being collected, and so closed
})

// Adopt makes a command that has not been started end with the test run, together with its own children.
func Adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: groupLeader().Process.Pid}
}

// Finally runs a shell script when the test ends, even if it is killed. It is for what is no child of the test, such as a container.
func Finally(t testing.TB, script string, args ...string) {
	watchdog, trigger := startWatchdog(script, args...)
	t.Cleanup(func() {
		trigger.Close()
		if err := watchdog.Wait(); err != nil {
			t.Errorf("%s: %v", script, err)
		}
	})
}

// A test binary would go on after "go test" alone has been killed. So would a copy of it that a test script runs as a command.
func init() {
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(200 * time.Millisecond)
		}
		os.Exit(1)
	}()
}
