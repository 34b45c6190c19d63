package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

// version names the commit that this program was built from, or else the version of its module.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknownVersion
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	return cmp.Or(commitOfClone(), info.Main.Version, unknownVersion)
}

const unknownVersion = "(devel)"

// commitOfClone is for the builds in which Go stores no commit: those of "go run", in a worktree, or with -buildvcs=false.
// It asks the clone that has this source file. It is empty if there is no such clone.
func commitOfClone() string {
	_, source, _, _ := runtime.Caller(0)
	program, err := os.Executable()
	if err != nil || !filepath.IsAbs(source) {
		return ""
	}
	built, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return commitAt(filepath.Join(filepath.Dir(source), "..", ".."), built.ModTime())
}

// commitAt returns the commit that a clone had checked out at some time, since it may have moved on.
// It is empty if Git's log of the clone does not tell.
func commitAt(clone string, when time.Time) string {
	head := fmt.Sprintf("HEAD@{%d +0000}", when.Unix())
	out, err := exec.Command("git", "--git-dir", filepath.Join(clone, ".git"), "rev-parse", "--verify", head).CombinedOutput()
	words := strings.Fields(string(out))
	// For a time before its log begins, Git prints a warning and the oldest commit.
	if err != nil || len(words) != 1 {
		return ""
	}
	return words[0]
}
