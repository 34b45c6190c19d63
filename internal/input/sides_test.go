package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// files takes names and contents in turn.
func files(words ...string) (all []packed) {
	for pair := range slices.Chunk(words, 2) {
		all = append(all, packed{pair[0], []byte(grids.Replace(pair[1]))})
	}
	return all
}

func folderOf(t *testing.T, all []packed) string {
	dir := t.TempDir()
	for _, f := range all {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, f.name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, f.name), f.data, 0o600))
	}
	return dir
}

// expectEverywhere reads some files as a folder, as a zip and as a tar, and checks how many are skipped.
func expectEverywhere(t *testing.T, all []packed, opts Options, skipped int, want ...string) {
	t.Helper()
	for name, data := range map[string][]byte{"folder": nil, "zip": zipped(all...), "tar": tarred(all...)} {
		path := "-"
		opts.Stdin = bytes.NewReader(data)
		if data == nil {
			path = folderOf(t, all)
		}
		r := must(openPaths([]string{path}, opts))
		expect(t, name+" with "+all[0].name, slices.Collect(r.All()), want...)
		if r.Skipped() != skipped || len(ListNames(r.Notes().Skipped)) != min(skipped, 5) {
			t.Errorf("%s with %s passed over %d files: %q", name, all[0].name, r.Skipped(), r.Notes().Skipped)
		}
	}
}

func TestAJudgesAnswers(t *testing.T) {
	const two = a + " want=2"
	expectEverywhere(t, files("1.ans", "\ufeff2\r\nRD\r\n", "1.in", "001\n000", "d/2.in", "$A\n$B", "d/2.out", "Case #1: 2\nCase #2: -1", "d/3.in", "$B"), Options{}, 0,
		two, two, b+" want=-1", b)
	expectEverywhere(t, files("1.in", "$A\n$B", "1.out", "2", "2.in", "$A", "2.out", "2\n3"), Options{}, 0, two, "!has only 1", two, "!grids end after 1")
	expectEverywhere(t, files("1.ans", "2", "1.in", "$A", "1.out", "3", "2.in", "$A", "2.out", "NO", "3.out", "$B"), Options{}, 0, "!differ", "!2.out: ", b)
	expectEverywhere(t, files("1.in", "$A", "1.out", "NO"), Options{Exclude: "*.out"}, 1, a)
	expectEverywhere(t, files("1.in", "$A", "1.out", "2"), Options{Include: "*.in"}, 0, two)

	dir := folderOf(t, files("1.in", "$A", "1.out", "2"))
	for _, named := range [][]string{{dir + "/1.in"}, {dir + "/1.in", dir + "/1.out"}} {
		expect(t, "named", slices.Collect(must(openPaths(named, Options{})).All()), two)
	}
}

func TestROSMaps(t *testing.T) {
	const greys, negated = "P2 3 2 255 205 192 191 254 254 254", "P2 3 2 255 0 49 50 0 0 0"
	expectEverywhere(t, files(
		"a.pgm", greys, "a.yaml", "image: ./a.pgm\nfree_thresh: 0.25\nnegate: 0", "b.yml", "free_thresh: 0.196\nnegate: true\nimage: 'img/b.pgm'",
		"img/b.pgm", negated, "other.yaml", "name: x", "plain.pgm", greys), Options{}, 1, a, a, "111/000")
	expectEverywhere(t, files("a.pgm", greys, "a.yaml", "image: a.pgm\nfree_thresh: 0.25"), Options{Threshold: 100}, 0, "000/000")
	expectEverywhere(t, files("a.pgm", greys, "a.yaml", "image: a.pgm\nfree_thresh: 7", "b.yaml", "image: gone.pgm\nfree_thresh: 0.2"), Options{}, 0, "!a.yaml: free_thresh", "!picture")

	dir := folderOf(t, files("maps/a.yaml", "image: ../a.pgm\nfree_thresh: 0.25", "a.pgm", greys))
	for _, named := range [][]string{{dir + "/maps/a.yaml"}, {dir + "/maps"}, {dir}, {dir + "/a.pgm", dir + "/maps/a.yaml"}} {
		expect(t, strings.Join(named, " "), slices.Collect(must(openPaths(named, Options{})).All()), a)
	}
}

func TestIncludeAndExclude(t *testing.T) {
	npz := string(zipped(packed{"maps.npy", append(npyHeader("|u1", "False", "2, 2"), 0, 1, 0, 0)}, packed{"y.npy", append(npyHeader("|u1", "False", "2, 2"), 0, 0, 0, 0)}))
	all := files("a.json", "$A", "notes.md", "$B", "set.npz", npz, "test/b.json", "$B", "train/old/c.csv", "11\n11")
	for _, c := range []struct {
		include, exclude string
		skipped          int
		want             []string
	}{
		{"*.json", "", 4, []string{a, b}}, {"*.{md,csv}", "", 4, []string{b, "11/11"}}, {"test,maps*", "", 3, []string{"01/00", b}},
		{"*.npz", "y.npy", 5, []string{"01/00"}}, {"train/**/*.csv", "", 5, []string{"11/11"}}, {"", "old,*.npz,test/*", 4, []string{a}},
	} {
		expectEverywhere(t, all, Options{Include: c.include, Exclude: c.exclude}, c.skipped, c.want...)
	}
}

func TestFilesAboutADatasetArePassedOver(t *testing.T) {
	expectEverywhere(t, files("_SUCCESS", "", "a.json", "$A", "dataset_info.json", `{"shape":[[3,4],[5,6]]}`, "metadata.csv", "file,label\na.png,7",
		"metadata.jsonl", `{"note":1}`+"\n"+`{"grid":$B}`, "state.json", "{}", "typo.json", "{}"), Options{}, 4, a, "!holds no grid", b, "!holds no grid")
}

func TestLinksInArchives(t *testing.T) {
	var out bytes.Buffer
	w, large := tar.NewWriter(&out), grids.Replace("$B")+strings.Repeat(" ", maxKeptMember)
	for _, f := range files("./a.json", "$A", "large.json", large) {
		must(must(w, w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.data))})).Write(f.data))
		must(0, w.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: "d/" + f.name, Linkname: f.name}))
	}
	records := readBytes(t, must(&out, w.Close()).Bytes(), Options{})
	expect(t, "tar", records, a, a, b, "!--hard-dereference")
	if records[1].Member != "d/./a.json" {
		t.Errorf("the link is named %q", records[1].Member)
	}

	out.Reset()
	z, link := zip.NewWriter(&out), &zip.FileHeader{Name: "link.json"}
	link.SetMode(fs.ModeSymlink | 0o777)
	must(must(z.CreateHeader(link)).Write([]byte("a.json")))
	must(must(z.Create("a.json")).Write([]byte("001\n000")))
	expect(t, "zip", readBytes(t, must(&out, z.Close()).Bytes(), Options{}), a)
}
