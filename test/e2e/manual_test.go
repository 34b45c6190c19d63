//go:build unix

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func manualPages() []string {
	return append(testenv.Must(filepath.Glob("../../docs/*.md")), "../../README.md", "../../CHANGELOG.md", "../../CONTRIBUTING.md")
}

// blocksOf returns the code blocks of one language in a page.
func blocksOf(page, language string) (blocks []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))), -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

// firstJob returns the README's first command, without the words that build and start snakeq, and what it says that prints.
func firstJob() (args, table string) {
	readme := string(testenv.Must(os.ReadFile("../../README.md")))
	job := regexp.MustCompile("(?s)```sh\ngo run ./cmd/snakeq (.*?)\n```\n\n```\n(.*?)```").FindStringSubmatch(readme)
	return job[1], job[2]
}

// queueCommands returns the README's commands for the queue, without their comments.
func queueCommands() (commands []string) {
	blocks := blocksOf("../../README.md", "sh")
	queue := blocks[slices.IndexFunc(blocks, func(block string) bool { return strings.HasPrefix(block, "docker compose up") })]
	for line := range strings.Lines(queue) {
		command, _, _ := strings.Cut(line, "#")
		commands = append(commands, strings.TrimSpace(command))
	}
	return commands
}

func TestTheReadmesQueueRunsOnDev(t *testing.T) {
	s, _, _ := newShell(t).dev()
	s.put("data/one.json", shaft)
	var printed strings.Builder
	for _, command := range queueCommands()[1:] {
		printed.WriteString(s.run(0, strings.Fields(command)[1:]...).Out.String())
	}
	contains(t, printed.String(), `"moves":7,"cached":false`, `"moves":7,"cached":true`)
}

func TestTheFirstJobPrintsWhatTheReadmeShows(t *testing.T) {
	s := newShell(t)
	testenv.Check(t, os.CopyFS(s.path("examples"), os.DirFS("../../examples")))
	args, table := firstJob()
	s.with("SNAKEQ_FORMAT=table").prints(0, args, table)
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
