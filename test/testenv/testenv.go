// Package testenv starts real programs for tests and benchmarks.
package testenv

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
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
