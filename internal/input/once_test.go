package input

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests keep the rule that each input counts once, and that none is lost in silence.

func TestCopiesBesideAShardAreSkipped(t *testing.T) {
	for _, leftover := range []string{
		"0.jsonl~", "0.jsonl.bak", "0.jsonl.BAK2", "0.jsonl.orig", "0.jsonl.old.gz", "0.jsonl.~1~", "0.bak",
		"0.jsonl.partial", "0.jsonl.partial.2", "0.jsonl.partial.jsonl", "0.jsonl.7c1e90ab.partial", "0.jsonl.7C1e90Ab", "0.jsonl.part", "0.jsonl.tmp", "0.jsonl.dvc",
	} {
		all := files("0.jsonl", "$A", leftover, "$A")
		expectEverywhere(t, all, Options{}, 1, a)
		if dir := folderOf(t, all); leftover != "0.bak" {
			expect(t, leftover+" by a shell's *", slices.Collect(must(openPaths([]string{dir + "/0.jsonl", dir + "/" + leftover}, Options{})).All()), a)
		}
	}
	// These are parts of their own.
	expectEverywhere(t, files("0.jsonl", "$A", "0.jsonl.1", "$B", "0.jsonl.20260131", "$B", "0.jsonl.part2", "$B"), Options{}, 0, a, b, b, b)
	expectEverywhere(t, files("0.jsonl", "$A", "0.jsonl.bak", "$B", "0.jsonl.partial", "$B"), Options{Include: "*.bak,*.partial"}, 1, b, b)
}

func TestWhatStandsForMissingDataIsInvalid(t *testing.T) {
	for name, want := range map[string]string{
		"1.jsonl.partial": "!unfinished", "1.tar.gz.crdownload": "!unfinished", "1.jsonl.dvc": "!dvc pull", "train.dvc": "!dvc pull", "1.jpg": "!no grid", "1.tiff": "!no grid",
	} {
		all := files("0.jsonl", "$A", name, "\xff\xd8\xff\x00")
		expectEverywhere(t, all, Options{}, 0, a, want)
		expectEverywhere(t, all, Options{Exclude: name}, 1, a)
	}
	expectEverywhere(t, files("README.md.dvc", "outs:", "train.dvc", "outs:", "train/0.jsonl", "$A"), Options{}, 2, a)
	expect(t, "a photo of a sample", readBytes(t, tarred(files("0.jpg", "\xff\xd8\xff\x00", "0.json", "$A")...), Options{}), a)
}

func TestAFileAboutADatasetIsNotSkippedIfItHasBadGrids(t *testing.T) {
	for name, text := range map[string]string{
		"metadata.jsonl": `{"grid":[[0,2],[0,0]]}`, "meta.jsonl": `{"cells":[[0,0,1],[0,0]]}`, "info.json": `{"grid":$A,"expected":"x"}`,
		"metadata.csv": "id,grid\n1,\"[[0,2],[0,0]]\"", "manifest.jsonl": `{"a":$A,"b":$B}`,
	} {
		expectEverywhere(t, files("a.json", "$A", name, text), Options{}, 0, a, "!line ")
	}
	late := strings.Repeat(`{"n":1}`+"\n", 1500) + "$B"
	records := slices.Collect(must(openPaths([]string{folderOf(t, files("metadata.jsonl", late))}, Options{})).All())
	expect(t, "a late grid", records[len(records)-2:], "!nor do the next 500 records", b)
}

func TestAnOutputFolderIsNotWalkedInto(t *testing.T) {
	all := files("0.jsonl", "$A", "out/.snakeq/mark", "{}", "out/0.jsonl", "$A")
	dir := folderOf(t, all)
	expect(t, "walked", slices.Collect(must(openPaths([]string{dir}, Options{})).All()), a)
	expect(t, "named", slices.Collect(must(openPaths([]string{dir + "/out"}, Options{})).All()), a)
	// An archive may show the mark only after the files.
	for _, pack := range []func(...packed) []byte{zipped, tarred} {
		expect(t, "packed", readBytes(t, pack(all...), Options{}), a, a, `!output folder "out"`)
		expect(t, "excluded", readBytes(t, pack(all...), Options{Exclude: "out"}), a)
		expect(t, "alone", readBytes(t, pack(all[1:]...), Options{}), a)
	}
}

func TestAFileThatAWalkFindsAgainCountsOnce(t *testing.T) {
	t.Chdir(folderOf(t, files("data/v2/0.jsonl", "$A", "blob", "$B")))
	must(0, errors.Join(os.Symlink("v2", "data/latest"), os.Symlink("v2/0.jsonl", "data/first.jsonl")))
	must(0, errors.Join(os.Symlink("../blob", "data/x.jsonl"), os.Symlink("../blob", "data/y.jsonl"))) // as in the cache of the Hub
	for paths, want := range map[string]string{
		"data":                    "data/v2/0.jsonl data/x.jsonl data/y.jsonl",
		"data/v2 ./data/v2":       "data/v2/0.jsonl",
		"data/v2 data/v2/0.jsonl": "data/v2/0.jsonl",
		"blob blob":               "blob blob",
	} {
		var got []string
		for rec := range must(openPaths(strings.Fields(paths), Options{})).All() {
			got = append(got, rec.Source)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q", paths, got)
		}
	}
}

func TestExcludeTakesAPathAsItIsPrinted(t *testing.T) {
	t.Chdir(folderOf(t, files("data/test/[1].json", "$B", "data/train/0.json", "$A", "set.zip", string(zipped(files("a.json", "$A", "d/b.json", "$B")...)))))
	for _, c := range [][2]string{
		{"data", "data/test"}, {"./data/", "./data/test/"}, {"data", "data/test/[1].json"}, {"data", "data/te*/*.json"}, {"data/test data/train", "data/test"},
		{"data/test/[1].json data/train/0.json", "data/test/[1].json"}, {"set.zip", "set.zip/d/b.json"}, {"data/train", "data"}, {"data/train", "*/*/0.json"},
	} {
		records := slices.Collect(must(openPaths(strings.Fields(c[0]), Options{Exclude: c[1]})).All())
		expect(t, c[0]+" without "+c[1], slices.DeleteFunc(records, func(r Record) bool { return r.Source == "data/test" }), a)
	}
}

func TestAFileThatHasChangedSinceItWasListedIsNotRead(t *testing.T) {
	name := folderOf(t, files("a.json", "$A")) + "/a.json"
	r := must(openPaths([]string{name}, Options{}))
	must(0, os.Chtimes(name, time.Time{}, time.Unix(1, 0)))
	if records := slices.Collect(r.All()); len(records) != 1 || !errors.Is(records[0].Err, ErrRead) {
		t.Errorf("it gives %v", records)
	}
}
