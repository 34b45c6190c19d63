package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestAPasswordInTheWrongPlaceIsNotEchoed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "g.json"), []byte("[[0,0],[0,0]]"), 0o600))
	for _, args := range []string{
		"run g.json -o URL", "run g.json --output=URL.csv", "gen -o URL", "show g.json -o URL", "run URL", "check g.json --answers URL",
		"worker --output-root URL", "run g.json --config URL", "URL", "run g.json --priority URL", "run g.json --redis URL",
	} {
		for _, url := range []string{"https://me:hunter2@127.0.0.1:1/a", "http:/me:hunter2@127.0.0.1:1/a"} {
			p := start(t, dir, strings.Fields(strings.Replace(args, "URL", url, 1))...)
			if p.Status() < 2 || strings.Contains(p.Err.String(), "hunter2") {
				t.Errorf("%s said: %s", args, p.Err.String())
			}
		}
	}
	if left := testenv.Must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("the folder has %v", left)
	}
}
