package config_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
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
	deps, err := exec.Command("go", "list", "-deps", "../enqueue", "../worker").Output()
	if err != nil || !strings.Contains(string(deps), "hibiken/asynq") || strings.Contains(string(deps), "spf13/viper") || strings.Contains(string(deps), "spf13/pflag") {
		t.Errorf("go list gave %v:\n%s", err, deps)
	}
}
