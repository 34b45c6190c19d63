package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestEachHelpHasExamplesAndFits80Columns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "snakeq.yaml"), []byte("help: needs: no settings"), 0o600))
	commands := []string{"--help"}
	for _, cmd := range newApp().root().Commands() {
		commands = append(commands, cmd.Name())
	}
	for _, command := range commands {
		help := snakeq(t, dir, 0, command, "--help").Out.String()
		for _, section := range []string{"Examples:\n  snakeq ", "\nRedis:\n"} {
			if !strings.Contains(help, section) {
				t.Errorf("the help of %s lacks %q", command, section)
			}
		}
		for line := range strings.Lines(help) {
			if len(line) > 80 {
				t.Errorf("the help of %s has the line %s", command, line)
			}
		}
	}
}
