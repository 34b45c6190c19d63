//go:build full

package testenv

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// LastRelease is the commit that benchmarks compare this tree with.
const LastRelease = "e0c822a"

// Released returns the path of the snakeq of an earlier commit.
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
