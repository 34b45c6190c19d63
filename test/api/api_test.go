// Package api checks that the Go names which the manual and its examples show still work.
package api

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

// alsoPromised are the types that the signature of a shown name needs, although no code spells them out.
// URL is the one field that only a comment of an example shows.
var alsoPromised = []string{"AnswerOptions", "Batch", "Client", "Failure", "LabelJob", "Reader", "Result", "Status", "Task", "URL"}

var (
	ignored      = regexp.MustCompile(`//.*|"[^"\n]*"|\b(context|errors|filepath|fmt|io|iter|json|log|os|strings|out)\.\w+`)
	exportedName = regexp.MustCompile(`\b[A-Z]\w*`)
	codeInPage   = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
)

// names returns the exported names in some code, but for its comments, its strings and the standard library.
func names(code string) []string {
	found := exportedName.FindAllString(ignored.ReplaceAllString(code, ""), -1)
	found = slices.DeleteFunc(found, func(name string) bool { return strings.HasPrefix(name, "Example") })
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func read(path string) string { return string(testenv.Must(os.ReadFile(path))) }

func TestThePromisedNamesAreThoseThatAreShown(t *testing.T) {
	code := codeInPage.FindAllString(read("../../docs/library.md"), -1)
	for _, pattern := range []string{"../../*/example*_test.go", "../../grid/*/example*_test.go"} {
		for _, file := range testenv.Must(filepath.Glob(pattern)) {
			code = append(code, read(file))
		}
	}
	shown, promised := names(strings.Join(code, "\n")), names(read("promised_test.go"))
	for _, name := range shown {
		if !slices.Contains(promised, name) {
			t.Errorf("%s is shown, so promised_test.go must use it", name)
		}
	}
	for _, name := range promised {
		if !slices.Contains(shown, name) && !slices.Contains(alsoPromised, name) {
			t.Errorf("promised_test.go uses %s, which neither the manual nor an example shows", name)
		}
	}
}

func TestTheLibraryNeedsNeitherViperNorPflag(t *testing.T) {
	deps, err := testenv.Command("go", "list", "-deps", "../../enqueue", "../../worker").Output()
	if err != nil || !strings.Contains(string(deps), "hibiken/asynq") || strings.Contains(string(deps), "spf13/viper") || strings.Contains(string(deps), "spf13/pflag") {
		t.Errorf("go list gave %v:\n%s", err, deps)
	}
}
