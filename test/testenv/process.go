package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Command is exec.Command for a program that must not outlive the test run. Neither can its own children.
func Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	Adopt(cmd)
	return cmd
}

// A Process is a program that a test started. It is killed when the test ends.
type Process struct {
	*exec.Cmd
	Out, Err Buffer
	t        testing.TB
	exited   chan struct{}
}

// Start starts cmd, and captures the output that has no other place to go.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, exited: make(chan struct{})}
	cmd.Stderr = &p.Err
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Out
	}
	cmd.WaitDelay = 10 * time.Second // a child of a killed script may keep its output open
	Check(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Status reports it
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Err.String(); log != "" && (t.Failed() || strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic: ")) {
			t.Errorf("stderr of %v:\n%.3000s", cmd.Args[1:], log)
		}
		// The testing package keeps this function, and so the process, until all parallel tests have ended.
		p.Out, p.Err = Buffer{}, Buffer{}
	})
	return p
}

// Status waits for the process, and returns its exit status.
func (p *Process) Status() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Deadline):
		p.t.Fatalf("%v hangs", p.Args)
	}
	return p.ProcessState.ExitCode()
}

// Ended reports whether the process has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Expect waits for the process to exit with status.
func (p *Process) Expect(status int) *Process {
	p.t.Helper()
	if got := p.Status(); got != status {
		p.t.Fatalf("%v exited with %d, want %d", p.Args, got, status)
	}
	return p
}

// Signal sends a signal.
func (p *Process) Signal(sig os.Signal) {
	p.t.Helper()
	Check(p.t, p.Process.Signal(sig))
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.exited
}

// Memory returns a field of the process's status in /proc, such as VmHWM, in megabytes. It is 0 once
// the process has ended. The peak that wait4 reports would include its parent's, from before the exec.
func (p *Process) Memory(field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kilobytes float64
	_, _ = fmt.Sscan(value, &kilobytes) // an error leaves 0
	return kilobytes / 1024
}

// CPU returns the time that a running process has had, from /proc.
func (p *Process) CPU() time.Duration {
	const tick = 10 * time.Millisecond
	_, rest, _ := strings.Cut(string(Must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid)))), ") ")
	fields := strings.Fields(rest)
	return time.Duration(Must(strconv.Atoi(fields[11]))+Must(strconv.Atoi(fields[12]))) * tick
}

// A Buffer can be read while a process writes to it.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
