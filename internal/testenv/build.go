package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// QuickBeat is the beat of a quick binary. Its other timings shrink with it.
const QuickBeat = 200 * time.Millisecond

// ReleasedCommit is the release that stored format 1, and with which every later one must work.
const ReleasedCommit = "840f6ce"

// Binaries builds snakeq in several ways, each when it is first needed. The zero value is ready.
type Binaries struct {
	// Flags are for go build.
	Flags []string

	mu    sync.Mutex
	dir   string
	built map[string]func() error
}

// Current returns the path of this tree's snakeq.
func (b *Binaries) Current(t testing.TB) string {
	t.Helper()
	return b.once(t, "snakeq", func(out string) error { return goBuild(".", out, b.Flags...) })
}

// Quick is Current with QuickBeat, for tests that would else sleep through real timings.
func (b *Binaries) Quick(t testing.TB) string {
	t.Helper()
	beat := fmt.Sprint("-ldflags=-X github.com/snakeq/snakeq/internal/timing.beatMillis=", QuickBeat.Milliseconds())
	return b.once(t, "snakeq-quick", func(out string) error { return goBuild(".", out, append([]string{beat}, b.Flags...)...) })
}

// Released returns the path of ReleasedCommit's snakeq. It needs git and this repository's history.
func (b *Binaries) Released(t testing.TB) string {
	t.Helper()
	Need(t, "tar")
	if exec.Command(Need(t, "git"), "cat-file", "-e", ReleasedCommit).Run() != nil {
		Lack(t, "this copy lacks commit "+ReleasedCommit)
	}
	return b.once(t, "snakeq-released", func(out string) error {
		source := out + "-source"
		top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
		if err != nil {
			return err
		}
		for _, args := range [][]string{
			{"mkdir", source},
			{"git", "-C", strings.TrimSpace(string(top)), "archive", "-o", source + ".tar", ReleasedCommit},
			{"tar", "-xf", source + ".tar", "-C", source},
		} {
			if text, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
				return fmt.Errorf("%v: %w\n%s", args, err, text)
			}
		}
		return goBuild(source, out)
	})
}

func (b *Binaries) once(t testing.TB, name string, build func(out string) error) string {
	t.Helper()
	b.mu.Lock()
	if b.dir == "" {
		b.dir, b.built = Must(os.MkdirTemp("", "snakeq-test-")), map[string]func() error{}
	}
	out := filepath.Join(b.dir, name)
	if b.built[name] == nil {
		b.built[name] = sync.OnceValue(func() error { return build(out) })
	}
	wait := b.built[name]
	b.mu.Unlock()
	Check(t, wait())
	return out
}

// Remove deletes what has been built.
func (b *Binaries) Remove() {
	if b.dir != "" {
		os.RemoveAll(b.dir)
	}
}

func goBuild(dir, out string, flags ...string) error {
	args := append([]string{"build", "-o", out}, flags...)
	cmd := exec.Command("go", append(args, "github.com/snakeq/snakeq/cmd/snakeq")...)
	cmd.Dir = dir
	if text, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, text)
	}
	return nil
}
