package stores_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/storage/stores"
	"github.com/snakeq/snakeq/test/testenv"
)

func contentOf(t *testing.T, name string) string {
	t.Helper()
	var in io.Reader = bytes.NewReader(testenv.Must(os.ReadFile(name)))
	if strings.Contains(filepath.Base(name), ".gz") {
		in = testenv.Must(gzip.NewReader(in))
	} else if strings.Contains(filepath.Base(name), ".zst") {
		in = testenv.Must(zstd.NewReader(in, zstd.WithDecoderConcurrency(1)))
	}
	return string(testenv.Must(io.ReadAll(in)))
}

func TestWhatIsSavedCanBeReadAndIsNeverRemoved(t *testing.T) {
	for _, base := range []string{"rows", "rows.gz", "rows.zst"} {
		name := filepath.Join(t.TempDir(), base)
		begin := func(parts ...string) *storage.Output {
			o := testenv.Must(newFixture(t).Create(t.Context(), name, storage.OutputOptions{Partial: true}))
			for i, part := range parts {
				testenv.Must(io.WriteString(o, part))
				testenv.Check(t, o.Save())
				if got := contentOf(t, o.Path()); got != strings.Join(parts[:i+1], "") {
					t.Errorf("%s has %q", o.Path(), got)
				}
			}
			testenv.Must(io.WriteString(o, strings.Repeat("rest", 100_000)))
			return o
		}
		first, second, empty := begin("a", "b"), begin("c"), begin()
		if kept := []string{first.Abort(), second.Abort(), empty.Abort()}; !slices.Equal(kept, []string{name + ".partial", name + ".partial.2", ""}) {
			t.Fatalf("kept are %q", kept)
		}
		if first.Save() == nil || first.Commit() == nil {
			t.Error("a file went on after Abort")
		}
		whole := begin("d")
		testenv.Check(t, whole.Commit())
		whole.Abort()
		got := contentOf(t, name+".partial") + contentOf(t, name+".partial.2") + contentOf(t, name)
		if files := testenv.Must(os.ReadDir(filepath.Dir(name))); got != "abcd"+strings.Repeat("rest", 100_000) || len(files) != 3 {
			t.Errorf("%v have %.20q", files, got)
		}
	}
}

func TestNoMistypedURLShowsItsSecrets(t *testing.T) {
	for _, name := range []string{
		"https://me:hunter2@host/a", "http:/me:hunter2@host/a", "http:me:hunter2@host", "https//me:hunter2@host", "me:hunter2@host/a", "http:///me:hunter2@host",
		"htp:/me:x@hunter2/@host", " https://me:hunter2@host", "http:/host/a?signature=hunter2", "redis://:hunter2@host", "host:6379,password=hunter2",
	} {
		_, rootErr := newFixture(t).DataRoot(name)
		_, outputErr := newFixture(t).Create(t.Context(), name+"/x", storage.OutputOptions{})
		if text := fmt.Sprint(stores.Redact(name), rootErr, outputErr); strings.Contains(text, "hunter2") {
			t.Errorf("%s shows as %s", name, text)
		}
	}
	for _, name := range []string{"grids@2x.png", "a/b:c@d", "what?.csv", `C:\data\a.csv`} {
		if got := stores.Redact(name); got != name {
			t.Errorf("%s shows as %s", name, got)
		}
	}
}
