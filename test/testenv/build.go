package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// QuickBeat is the beat of a quick binary. Its other timings shrink with it.
const QuickBeat = 200 * time.Millisecond

const command = "github.com/snakeq/snakeq/cmd/snakeq"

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
	return b.snakeq(t, "snakeq", "")
}

// Quick is Current with QuickBeat, for tests that would else sleep through real timings.
func (b *Binaries) Quick(t testing.TB) string {
	t.Helper()
	return b.snakeq(t, "snakeq-quick", fmt.Sprint("-X github.com/snakeq/snakeq/internal/base/timing.beatMillis=", QuickBeat.Milliseconds()))
}

func (b *Binaries) snakeq(t testing.TB, name, linkerFlags string) string {
	t.Helper()
	Check(t, openSources())
	// Linking is quicker without debug information.
	args := slices.Concat(b.Flags, []string{"-ldflags=-w " + linkerFlags, command})
	return b.once(t, name, func(out string) error { return goBuild(".", out, args...) })
}

// openSources opens each folder that snakeq is built from. "go test" reuses a result while the files that the
// test has opened stay the same, and it does not see those that the compiler opens.
var openSources = sync.OnceValue(func() error {
	listed, err := Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{println .Dir}}{{end}}", command).Output()
	for dir := range strings.Lines(string(listed)) {
		err = errors.Join(err, filepath.WalkDir(strings.TrimSpace(dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	return err
})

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

func goBuild(dir, out string, args ...string) error {
	return runIn(dir, "go", append([]string{"build", "-o", out}, args...)...)
}

func runIn(dir, program string, args ...string) error {
	cmd := Command(program, args...)
	cmd.Dir = dir
	if text, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd.Args, err, text)
	}
	return nil
}

// Commit returns the commit that this clone has checked out.
func Commit(t testing.TB) string {
	t.Helper()
	commit, err := Command(Need(t, "git"), "rev-parse", "HEAD").Output()
	if err != nil {
		Lack(t, "this copy is no clone")
	}
	return strings.TrimSpace(string(commit))
}
