//go:build unix

package e2e

import (
	"cmp"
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

func manualPages() []string {
	return append(testenv.Must(filepath.Glob("../../docs/*.md")), "../../README.md")
}

// blocksOf returns the code blocks of one language in a page.
func blocksOf(page, language string) (blocks []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))), -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

// runElsewhere are how those commands begin that other tests run, or that need a registry or six hosts.
var runElsewhere = regexp.MustCompile(`(?m)^(docker compose|make|go get|\./snakeq|api=|redis-server --cluster|  --requirepass|REDISCLI_AUTH=).*\n`)

// The commands of each page are run as one script, with this test's servers and folders in place of the manual's.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages() {
		name, script := filepath.Base(page), runElsewhere.ReplaceAllString(strings.Join(blocksOf(page, "sh"), ""), "")
		if script == "" || name == "recipes.md" || name == "api.md" { // the tests of those two also compare what is printed
			continue
		}
		t.Run(name, func(t *testing.T) {
			s, r := withRedis(t)
			testenv.Check(t, os.CopyFS(s.path("examples"), os.DirFS("../../examples")))
			s.put("data/train-0.jsonl", shaft, "mazes/0.jsonl", shaft, "mnt/mazes/0.jsonl", shaft)
			s = s.with("PATH="+filepath.Dir(s.binary)+":"+os.Getenv("PATH"), "SNAKEQ_LISTEN=127.0.0.1:0")
			if strings.Contains(script, "s3://") {
				s3, hub := testenv.StartS3(t), testenv.StartHub(t)
				s.uploadAll(s3, "mazes")
				s.commitAll(hub, "data")
				s = s.with(s3.Env(s3.Addr)...).with(hub.Env()...)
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

func TestTheFirstJobRunsFromAnArchive(t *testing.T) {
	s := newShell(t)
	commit, err := testenv.Command(testenv.Need(t, "git"), "rev-parse", "HEAD").Output()
	if err != nil {
		testenv.Lack(t, "this copy is no clone")
	}
	// The flags of a real archive would compile every package once more.
	dist := testenv.Command(testenv.Need(t, "make"), "-C", "../..", "dist", "DIST="+s.dir, "DIST_BUILD=go build", "PLATFORMS="+runtime.GOOS+"-"+runtime.GOARCH)
	if text, err := dist.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	archive := testenv.Must(filepath.Glob(s.path("*.tar.gz")))[0]
	contains(t, s.read("SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256(testenv.Must(os.ReadFile(archive))), filepath.Base(archive)))

	cmd := testenv.Command(testenv.Need(t, "sh"), "-ec", "tar -xzf *.tar.gz; cd snakeq-*/; ./snakeq --version; "+blocksOf("../../README.md", "sh")[0])
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "SNAKEQ_FORMAT=table"}
	version, table, _ := strings.Cut(testenv.Start(t, cmd).Expect(0).Out.String(), "\n")
	contains(t, version, strings.TrimSpace(string(commit)))
	contains(t, string(testenv.Must(os.ReadFile("../../README.md"))), "```\n"+table+"```")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	anchors := func(page string) (all []string) {
		for _, m := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))), -1) {
			all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
		}
		return all
	}
	for _, page := range manualPages() {
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil || m[2] != "" && !slices.Contains(anchors(target), m[2]) {
				t.Errorf("%s has the link %s", page, m[0])
			}
		}
	}
}
