package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/snakeq/snakeq/test/testenv"
)

// TestMain puts this test binary on the PATH as snakeq, so that no test here has to build one.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"snakeq": main}) }

// environment returns the variables of every command. The first keeps the race detector from sleeping for a second at each exit.
func environment() []string {
	return append([]string{"GORACE=atexit_sleep_ms=0", "PATH=" + os.Getenv("PATH")}, testenv.RefusingProxy()...)
}

// TestScripts runs testdata/*.txtar. The documentation of testscript explains their language. Beyond it, they have:
//
//	exits STATUS COMMAND...   runs a command that must exit with that status
//	holds FOLDER NAME...      checks that a folder has just these entries, hidden ones too
//	$EXAMPLES, $SAMPLES       the folders examples and internal/input/testdata
//	$TESTDATA                 the scripts' own folder, for a file that is no text
//	$CLOSED, $SILENT          an address that refuses connections, and one that never answers
func TestScripts(t *testing.T) {
	t.Parallel()
	silent := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { silent.Close() })
	variables := []string{
		"EXAMPLES=" + testenv.Must(filepath.Abs("../../examples")),
		"SAMPLES=" + testenv.Must(filepath.Abs("../../internal/input/testdata")),
		"TESTDATA=" + testenv.Must(filepath.Abs("testdata")),
		"CLOSED=" + testenv.FreeAddr(t),
		"SILENT=" + silent.Addr().String(),
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "holds": holds},
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(env.Vars, environment(), variables)
			return nil
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS COMMAND...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, hasExited := errors.AsType[*exec.ExitError](err); hasExited {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

func holds(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 {
		ts.Fatalf("usage: holds FOLDER NAME...")
	}
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var names []string
	for _, entry := range entries {
		if entry.Name() != ".tmp" { // testscript's TMPDIR
			names = append(names, entry.Name())
		}
	}
	if !slices.Equal(names, args[1:]) {
		ts.Fatalf("%s has %q", args[0], names)
	}
}

// start is for a test that needs more logic than a script has. It starts a command in dir.
func start(t *testing.T, dir string, args ...string) *testenv.Process {
	t.Helper()
	cmd := testenv.Command("snakeq", args...)
	cmd.Dir, cmd.Env = dir, environment()
	return testenv.Start(t, cmd)
}

// snakeq runs a command in dir, which must exit with status.
func snakeq(t *testing.T, dir string, status int, args ...string) *testenv.Process {
	t.Helper()
	return start(t, dir, args...).Expect(status)
}

func rows(t *testing.T, p *testenv.Process) []testenv.Row {
	t.Helper()
	return testenv.Decode[testenv.Row](t, strings.NewReader(p.Out.String()))
}
