package testenv

import (
	"cmp"
	"errors"
	"fmt"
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

// The commits that released each stored format. Every later release must work with both.
const FirstRelease, LastRelease = "840f6ce", "614aaa1"

// Releases lists them.
var Releases = []string{FirstRelease, LastRelease}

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
	return b.once(t, "snakeq", func(out string) error { return goBuild(".", out, slices.Concat(b.Flags, []string{command})...) })
}

// Quick is Current with QuickBeat, for tests that would else sleep through real timings.
func (b *Binaries) Quick(t testing.TB) string {
	t.Helper()
	beat := fmt.Sprint("-ldflags=-X github.com/snakeq/snakeq/internal/timing.beatMillis=", QuickBeat.Milliseconds())
	return b.once(t, "snakeq-quick", func(out string) error { return goBuild(".", out, slices.Concat(b.Flags, []string{beat, command})...) })
}

// Released returns the path of the snakeq of one of Releases.
func (b *Binaries) Released(t testing.TB, commit string) string {
	t.Helper()
	source := b.releasedSource(t, commit)
	return b.once(t, "snakeq-"+commit, func(out string) error { return goBuild(source, out, command) })
}

// Arrow returns the path of test/arrowtool, for a test in a package beside it.
func (b *Binaries) Arrow(t testing.TB) string {
	t.Helper()
	return b.tool(t, "arrowtool")
}

// DuckDB is Arrow for test/duckdbtool.
func (b *Binaries) DuckDB(t testing.TB) string {
	t.Helper()
	Need(t, "gcc")
	Need(t, "g++")
	return b.tool(t, "duckdbtool")
}

func (b *Binaries) tool(t testing.TB, name string) string {
	t.Helper()
	dir := "../" + name
	if err := runIn(dir, "go", "list", "-deps", "."); err != nil {
		Lack(t, "the modules of "+name+" cannot be fetched")
	}
	return b.once(t, name, func(out string) error { return goBuild(dir, out, ".") })
}

// Program builds a program of one file against LastRelease, and against this tree.
func (b *Binaries) Program(t testing.TB, file string) (released, current string) {
	t.Helper()
	source := b.releasedSource(t, LastRelease)
	name := filepath.Base(filepath.Dir(file))
	released = b.once(t, name+"-released", func(out string) error {
		return cmp.Or(os.WriteFile(filepath.Join(source, "program.go"), Must(os.ReadFile(file)), 0o600), goBuild(source, out, "program.go"))
	})
	return released, b.once(t, name, func(out string) error { return goBuild(".", out, file) })
}

// releasedSource needs git and this repository's history.
func (b *Binaries) releasedSource(t testing.TB, commit string) string {
	t.Helper()
	Need(t, "tar")
	if Command(Need(t, "git"), "cat-file", "-e", commit).Run() != nil {
		Lack(t, "this copy lacks commit "+commit)
	}
	return b.once(t, "source-"+commit, func(source string) error {
		top := strings.TrimSpace(string(Must(Command("git", "rev-parse", "--show-toplevel").Output())))
		return errors.Join(os.Mkdir(source, 0o700),
			runIn(top, "git", "archive", "-o", source+".tar", commit), runIn(source, "tar", "-xf", source+".tar"))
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
