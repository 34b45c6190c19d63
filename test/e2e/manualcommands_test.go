//go:build unix && full

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// runElsewhere are how those commands begin that other tests run, or that need a registry or six hosts.
var runElsewhere = regexp.MustCompile(`(?m)^(docker compose|make|go |api=|redis-server --cluster|  --requirepass|REDISCLI_AUTH=).*\n`)

// The commands of each page are run as one script, with this test's servers and folders in place of the manual's.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages() {
		name, script := filepath.Base(page), runElsewhere.ReplaceAllString(strings.Join(blocksOf(page, "sh"), ""), "")
		// The tests of the first two also compare what is printed, and the commands of the third are those of a recipe.
		if script == "" || slices.Contains([]string{"recipes.md", "api.md", "grading.md"}, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s, r := withRedis(t)
			testenv.Check(t, os.CopyFS(s.path("examples"), os.DirFS("../../examples")))
			s.put("data/train-0.jsonl", shaft, "data/one.json", shaft, "mazes/0.jsonl", shaft, "mnt/mazes/0.jsonl", shaft)
			s = s.with("PATH="+filepath.Dir(s.binary)+":"+os.Getenv("PATH"), "SNAKEQ_LISTEN=127.0.0.1:0")
			if strings.Contains(script, "s3://") {
				s3, hub := testenv.StartS3(t), testenv.StartHub(t)
				s.uploadAll(s3, "mazes")
				s.commitAll(hub, "data")
				s = s.with(testenv.S3Env(s3.Addr)...).with(hub.Env()...)
			}
			if name == "README.md" {
				s.worker("--data-root", ".", "--output-root", ".") // as compose starts it
			}
			script = strings.NewReplacer(
				"/mnt/datasets", s.path("mnt"), "my-bucket", testenv.Bucket, "my-lab/mazes", testenv.HubRepo, "HF_TOKEN=...", "HF_TOKEN=hf_test",
				"redis.internal:6379", r.Addr, "r1:6379,r2:6379,r3:6379", r.Addr, "eu-west-1 AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=...", "us-east-1",
				"snakeq dashboard &\n", "snakeq dashboard 2>log &\nuntil grep -q serving log; do sleep 0.1; done\n",
			).Replace(script)
			cmd := testenv.Command(testenv.Need(t, "bash"), "-exc", "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n"+script)
			cmd.Dir, cmd.Env = s.dir, s.env
			testenv.Start(t, cmd).Expect(0)
		})
	}
}

// Each block of commands is run in one folder, and must print the text in the block after it.
func TestRecipesRunAsWritten(t *testing.T) {
	s := newShell(t)
	testenv.Check(t, os.Symlink(s.binary, filepath.Join(s.dir, "snakeq")))
	testenv.Check(t, os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS("../../examples")))
	page := string(testenv.Must(os.ReadFile("../../docs/recipes.md")))
	testenv.Check(t, os.WriteFile(s.path("duckdb"), []byte("#!/bin/sh\nexec "+binaries.DuckDB(t)+` "$4"`), 0o700))
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)```.*?```text\n(.*?)```").FindAllStringSubmatch(page, -1)
	for _, recipe := range recipes {
		cmd := testenv.Command(testenv.Need(t, "sh"), "-c", recipe[1])
		cmd.Dir, cmd.Env = s.dir, s.with("PATH="+s.dir+":"+os.Getenv("PATH")).env
		p := testenv.Start(t, cmd)
		p.Status() // a verdict may make it 1
		if p.Out.String() != recipe[2] || strings.Contains(p.Err.String(), "snakeq:") {
			t.Errorf("%sprinted\n%s%s", recipe[1], p.Out.String(), p.Err.String())
		}
	}
	if len(recipes) != 5 {
		t.Errorf("the page has %d recipes", len(recipes))
	}
}

func TestTheFirstJobRunsFromAnArchive(t *testing.T) {
	s := newShell(t)
	commit := testenv.Commit(t)
	// The flags of a real archive would compile every package once more.
	dist := testenv.Command(testenv.Need(t, "make"), "-C", "../..", "dist", "DIST="+s.dir, "DIST_BUILD=go build", "PLATFORMS="+runtime.GOOS+"-"+runtime.GOARCH)
	if text, err := dist.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	archive := testenv.Must(filepath.Glob(s.path("*.tar.gz")))[0]
	contains(t, s.read("SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256(testenv.Must(os.ReadFile(archive))), filepath.Base(archive)))

	args, want := firstJob()
	cmd := testenv.Command(testenv.Need(t, "sh"), "-ec", "tar -xzf *.tar.gz; cd snakeq-*/; ./snakeq --version; ./snakeq "+args)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "SNAKEQ_FORMAT=table"}
	version, table, _ := strings.Cut(testenv.Start(t, cmd).Expect(0).Out.String(), "\n")
	contains(t, version, commit)
	sameLines(t, args, want, table)
}
