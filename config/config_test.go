package config_test

import (
	"testing"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/grid/gridfile"
)

func TestABatchDescribesItsInputInTheWordsThatAreStored(t *testing.T) {
	s := config.Settings{Input: gridfile.Options{
		Format: "csv", Threshold: 9, Invert: true, Crop: gridfile.Crop{Top: 1}, Key: "k", Wall: "x,y", Free: " ", Include: "a", Exclude: "b",
	}}
	want := `--invert --crop 1:0,0:0 --threshold 9 --key "k" --wall "x,y" --free " " --include "a" --exclude "b"`
	if got := s.BatchOptions().Input; got != want {
		t.Errorf("got %s", got)
	}
}
