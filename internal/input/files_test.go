package input

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/snakeq/snakeq/internal/gen/seeded"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1210"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	m.Run()
}

func TestWalk(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string]string{
		"b/grid.CSV": "0,0,1\n0,0,0", "a.json": "[[0,0],[1,0],[0,0]]", "c.json": "", "code.py": "print(1)", "photo.jpg": "\xff\xd8\xff\x00",
		"README.md": "[[0,0],[0,0]]", "LICENSE.txt": "x", "map.yaml": "x", "x.scen": "x", ".hidden/g.json": "[[0,0],[0,0]]",
	} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o600))
	}
	must(0, os.Symlink(dir, filepath.Join(dir, "b", "loop")))
	r := must(openPaths([]string{dir, filepath.Join(dir, "README.md"), filepath.Join(dir, "code.py"), t.TempDir()}, Options{}))
	records := slices.Collect(r.All())
	expect(t, "walk", records, b, a, "!holds no grid", "!JPEG", "00/00", "!holds no grid", "!folder holds no grid")
	if records[1].Source != filepath.Join(dir, "b", "grid.CSV") || r.Skipped() != 7 || r.Progress() != 1 {
		t.Errorf("source %q, %d passed over, progress %v", records[1].Source, r.Skipped(), r.Progress())
	}
	if _, err := openPaths([]string{filepath.Join(dir, "missing")}, Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gave %v", err)
	}
}

func TestArchives(t *testing.T) {
	read := func(data []byte) []Record { return readAll(t, bytes.NewReader(data), Options{}) }
	good := packed{"a.txt", []byte("001\n000")}
	npz := zipped(packed{"x.npy", append(npyHeader("|b1", "False", "2, 2"), 0, 1, 0, 0)}, packed{"y.npy", npyHeader("|b1", "False", "0,")})
	for name, pack := range map[string]func(...packed) []byte{"zip": zipped, "tar": tarred} {
		records := read(pack(good, packed{"README", nil}, packed{"in.zip", zipped(good)}, packed{"d/set.npz", npz},
			packed{"bad.json", []byte("[[0,0],")}, packed{"z.gz", gzipped(good.data)}))
		expect(t, name, records, a, "!archive inside an archive", "01/00", "!ends inside a grid", a)
		if rec := records[2]; rec.Member != "d/set.npz/x.npy" || rec.Index != 2 {
			t.Errorf("%s: member %q, index %d", name, rec.Member, rec.Index)
		}
	}
	expect(t, "layers", read(gzipped(gzipped(gzipped(gzipped(good.data))))), "!compressed more than")
	damaged := gzipped([]byte("000\n000\n000\n"))
	expect(t, "cut gzip", read(damaged[:len(damaged)-9]), "!cut short")
	damaged[len(damaged)-6]++
	expect(t, "checksum", read(damaged), "!checksum")
}

// A failed read must not pass for the end of a file, which could end a table early.
func TestReadErrorsAreReported(t *testing.T) {
	for text, want := range map[string][]string{
		"001\n000\n\n000\n000\n":       {a, "!disk"},
		"[[0,0,1],[0,0,0]]\n[[0,0],[0": {a, "!disk"},
		"P1 3 2 001000 P1 3 2 0":       {a, "!disk"},
	} {
		in := io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("disk")))
		records := readAll(t, in, Options{})
		expect(t, text, records, want...)
		if last := records[len(records)-1]; !errors.Is(last.Err, ErrRead) {
			t.Errorf("%q ends with %v, which passes for bad content", text, last.Err)
		}
	}
}

// However a decoder words it, a failed read is ErrRead, once, and never bad content.
func TestAFailedReadIsNeverBadContent(t *testing.T) {
	g := seeded.New(1).Random(40, 40, 0.3)
	for name, write := range writers {
		for i, wrap := range wrappers {
			data := wrap(write(g))
			for _, cut := range []int{0, len(data) / 2, len(data) - 1} {
				in := io.MultiReader(bytes.NewReader(data[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF))
				records := readAll(t, in, Options{})
				if len(records) == 0 || !errors.Is(records[len(records)-1].Err, ErrRead) {
					t.Errorf("%s in wrapper %d, failing at %d of %d: %d records, and the last is no ErrRead", name, i, cut, len(data), len(records))
				}
			}
		}
	}
}

func TestAFileThatVanishesAfterListing(t *testing.T) {
	name := filepath.Join(t.TempDir(), "g.json")
	must(0, os.WriteFile(name, []byte("[[0,0],[0,0]]"), 0o600))
	r := must(openPaths([]string{name}, Options{}))
	must(0, os.Remove(name))
	if records := slices.Collect(r.All()); len(records) != 1 || !errors.Is(records[0].Err, ErrRead) || !errors.Is(records[0].Err, fs.ErrNotExist) {
		t.Errorf("got %+v", records)
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func repeat(start, unit string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &endless{text: strings.Repeat(unit, 1+4096/len(unit))})
}

func TestLimits(t *testing.T) {
	for _, c := range [][2]string{
		{"[[0,0]", ",[0,0]"}, {"[[0,2]", ",[0,0]"}, {"[[0", ",0"}, {`{"grid":[[0,0],[0`, ",0"}, {"", "["}, {"", `{"a":`},
		{"[[0,0],", " "}, {`["`, "0"}, {`["00"`, `,"00"`}, {"", "0,0\n"}, {"", "0,"}, {"", "0"}, {"title\n", "\n"},
		{"height 2\nwidth 2\nmap\n", "..\n"}, {"height 99999\nwidth 2\nmap\n", "."}, {"P4 2 99999\n", "0"}, {"P1 2 2", " "},
		{"\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR\x00\x00\x20\x00\x00\x00\x20\x00", "0"},
		{string(npyHeader("|b1", "False", "99999, 2")), "0"}, {string(npyHeader("|b1", "True", "99999, 999, 999")), "0"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expect(t, c[0]+c[1], readAll(t, repeat(c[0], c[1]), Options{}), "!limit")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 250<<20 {
			t.Errorf("%q allocated %d MB", c[0]+c[1], used>>20)
		}
	}
}

func TestEndlessListsStream(t *testing.T) {
	for _, start := range []string{"[", `{"cases":[`} {
		n := 0
		for rec := range must(openPaths([]string{"-"}, Options{Stdin: repeat(start, `{"grid":[[0,0,1],[0,0,0]]},`)})).All() {
			if n++; rec.Err != nil {
				t.Fatal(rec.Err)
			} else if n == 200_000 {
				break
			}
		}
		var m runtime.MemStats
		runtime.GC()
		if runtime.ReadMemStats(&m); n != 200_000 || m.HeapAlloc > 100<<20 {
			t.Errorf("%s: %d grids, %d MB held", start, n, m.HeapAlloc>>20)
		}
	}
}
