//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

var devAddresses = regexp.MustCompile(`dashboard: (http://[^/]+)/\nstore: +(\S+)`)

// dev returns a shell that uses its store, and the address of its dashboard.
func (s shell) dev(args ...string) (_ shell, url string, _ *testenv.Process) {
	s.t.Helper()
	p := s.start(append([]string{"dev", "--listen", "127.0.0.1:0", "--redis-listen", "127.0.0.1:0"}, args...)...)
	says(s.t, p, "It keeps nothing")
	found := devAddresses.FindStringSubmatch(p.Err.String())
	return s.at(found[2]), found[1], p
}

func TestDevIsAWholeQueue(t *testing.T) {
	s := newShell(t).with("SNAKEQ_REDIS_PASSWORD=hunter2")
	d := testenv.NewDataset(t, "g.jsonl", 30_000, 8, 1)
	s.dir = filepath.Dir(d.Path)
	s, _, dev := s.dev(s.write("one.json", shaft))
	contains(t, dev.Err.String(), "snakeq enqueue --redis 127.0.0.1:", "snakeq results --redis 127.0.0.1:")
	says(t, dev, "sent 1 grid")
	contains(t, s.run(0, "results", "--wait", dev.Out.String()[:len(dev.Out.String())-1]).Out.String(), shaftHash)
	contains(t, s.run(0, "get", "one.json").Out.String(), `"moves":7`)

	s.worker("--data-root", ".")
	s.untilWorkers(2)
	contains(t, s.run(0, "workers").Out.String(), `"version":"`)
	s.fails(0, "enqueue --batch b --split 128KB g.jsonl", attended)
	s.finish("b", d)
	if cached := d.Verify(t, stdout(s.run(0, "get", "g.jsonl"))); cached != len(d.Moves) {
		t.Errorf("%d are cached", cached)
	}
	s.with("SNAKEQ_REDIS_PASSWORD=").fails(3, "status", "password")

	dev.Signal(os.Interrupt)
	lacks(t, dev.Expect(0).Err.String(), "hunter2")
}

func TestDevLeavesOtherServersAndHostsAlone(t *testing.T) {
	s, r := withRedis(t)
	s.fails(2, "dev --listen 127.0.0.1:0 --redis-listen "+r.Addr, "address already in use", "choose another port")
	if keys := r.Client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("the other server has %v", keys)
	}
	s.fails(2, "dev --redis-listen :0", "not on loopback")
	s.fails(2, "dev --redis-listen 127.0.0.1:0 missing.json", "missing.json")
}
