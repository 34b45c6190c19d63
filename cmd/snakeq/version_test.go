package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/test/testenv"
)

// Go stores no commit in a test binary, as in a program that "go run" builds.
func TestTheVersionNamesTheCommitOfTheClone(t *testing.T) {
	t.Parallel()
	want := "snakeq version " + testenv.Commit(t) + "\n"
	if got := snakeq(t, t.TempDir(), 0, "--version").Out.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAProgramKeepsItsCommitWhenTheCloneMovesOn(t *testing.T) {
	t.Parallel()
	clone := t.TempDir()
	day := func(n int) time.Time { return time.Date(2020, 1, n, 12, 0, 0, 0, time.UTC) }
	git := func(when time.Time, args string) string {
		cmd := testenv.Command(testenv.Need(t, "git"), strings.Fields("-c user.name=test -c user.email=test@localhost "+args)...)
		cmd.Dir, cmd.Env = clone, []string{"GIT_CONFIG_SYSTEM=" + os.DevNull, "GIT_COMMITTER_DATE=" + when.Format(time.RFC3339)}
		return strings.TrimSpace(testenv.Start(t, cmd).Expect(0).Out.String())
	}
	commitOn := func(n int) string {
		git(day(n), "commit --allow-empty -m change")
		return git(day(n), "rev-parse HEAD")
	}
	git(day(1), "init")
	first, second := commitOn(2), commitOn(4)
	for n, want := range map[int]string{1: "", 3: first, 5: second} {
		if got := commitAt(clone, day(n)); got != want {
			t.Errorf("a program of day %d has the commit %q, want %q", n, got, want)
		}
	}

	// A copy of the source may lie inside the clone of another project.
	testenv.Check(t, os.Mkdir(clone+"/copy", 0o700))
	if got := commitAt(clone+"/copy", day(5)); got != "" {
		t.Errorf("a folder that is no clone has the commit %s", got)
	}
}
