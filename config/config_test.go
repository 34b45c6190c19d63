package config_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/solver"
	"github.com/snakeq/snakeq/test/testenv"
	"github.com/snakeq/snakeq/worker"
)

// releasedRedis is config.Redis as it was released. A conversion compiles only while the fields are the same.
type releasedRedis struct{ URL, Password, CA, Cert, Key string }

func TestRedisIsStillOneTypeEverywhere(t *testing.T) {
	settings := config.Settings{Redis: config.Redis(releasedRedis{URL: "host:1", Key: "key.pem"})}
	client, work := enqueue.Options{Redis: settings.Redis}, worker.Options{Redis: settings.Redis}
	if client.Redis != work.Redis || work.Redis.Key != "key.pem" {
		t.Errorf("the client has %+v, and the worker %+v", client.Redis, work.Redis)
	}
}

func TestTheLibraryNeedsNeitherViperNorPflag(t *testing.T) {
	deps, err := testenv.Command("go", "list", "-deps", "../enqueue", "../worker").Output()
	if err != nil || !strings.Contains(string(deps), "hibiken/asynq") || strings.Contains(string(deps), "spf13/viper") || strings.Contains(string(deps), "spf13/pflag") {
		t.Errorf("go list gave %v:\n%s", err, deps)
	}
}

// releasedRow does the same for enqueue.Row.
type releasedRow struct {
	Source, Member string
	Index          int
	ID             string
	Expected       *int
	Hash           grid.Hash
	Rows, Cols     int
	Outcome        solver.Outcome
	Moves          int
	Cached         bool
	Path, Error    string
}

func TestARowStillHasItsFieldsAndMethods(t *testing.T) {
	row := enqueue.Row(releasedRow{Outcome: solver.Solved, Moves: 3, Expected: new(4)})
	var methods interface {
		Answered() bool
		Mismatch() bool
		json.Unmarshaler
	} = &row
	text, err := json.Marshaler(row).MarshalJSON()
	if !methods.Answered() || !methods.Mismatch() || err != nil || methods.UnmarshalJSON(text) != nil || *row.Expected != 4 {
		t.Errorf("the row is %+v, and its JSON %s, %v", row, text, err)
	}
}

func TestABatchDescribesItsInputInTheWordsThatAreStored(t *testing.T) {
	s := config.Settings{Input: gridfile.Options{
		Format: "csv", Threshold: 9, Invert: true, Crop: gridfile.Crop{Top: 1}, Key: "k", Wall: "x,y", Free: " ", Include: "a", Exclude: "b",
	}}
	want := `--invert --crop 1:0,0:0 --threshold 9 --key "k" --wall "x,y" --free " " --include "a" --exclude "b"`
	if got := s.BatchOptions().Input; got != want {
		t.Errorf("got %s", got)
	}
}
