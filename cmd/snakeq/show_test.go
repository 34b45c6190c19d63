package main

import (
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestALargeGridIsShownSmaller(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	snakeq(t, dir, 0, "gen", "--maze", "--size", "512", "-o", "big.pbm")
	lines := strings.Split(snakeq(t, dir, 0, "show", "big.pbm").Out.String(), "\n")
	if len(lines) > 70 || len([]rune(lines[0])) != 128 {
		t.Errorf("a 512x512 map takes %d lines of %d", len(lines), len([]rune(lines[0])))
	}
	snakeq(t, dir, 0, "show", "big.pbm", "-o", "big.PNG")
	f, err := os.Open(filepath.Join(dir, "big.PNG"))
	testenv.Check(t, err)
	defer f.Close()
	if size, err := png.DecodeConfig(f); err != nil || size.Width != 2112 {
		t.Errorf("the PNG is %+v, %v", size, err)
	}
}
