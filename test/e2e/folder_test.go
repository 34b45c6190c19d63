//go:build unix

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/test/testenv"
)

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) write(name, data string) string {
	s.t.Helper()
	testenv.Check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(data), 0o600))
	return name
}

// put is write for files in folders, given as pairs of a name and a text.
func (s shell) put(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		testenv.Check(s.t, os.MkdirAll(filepath.Dir(s.path(pair[0])), 0o700))
		s.write(pair[0], pair[1])
	}
}

func (s shell) read(name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(s.dir, name))))
}

// hasOnly checks the names in the shell's folder, hidden ones too.
func (s shell) hasOnly(names ...string) {
	s.t.Helper()
	var got []string
	for _, e := range testenv.Must(os.ReadDir(s.dir)) {
		got = append(got, e.Name())
	}
	if !reflect.DeepEqual(got, names) {
		s.t.Errorf("the folder has %q, want %q", got, names)
	}
}

// holds checks the names of the outputs in a folder, and that it has no temporary file. It returns the outputs.
func (s shell) holds(dir, names string) map[string]string {
	s.t.Helper()
	files := testenv.ReadFolder(s.t, s.path(dir))
	if got := strings.Join(slices.Sorted(maps.Keys(files)), " "); got != names {
		s.t.Errorf("%s has %s, want %s", dir, got, names)
	}
	s.hasNoTemporaries(dir)
	return files
}

func (s shell) hasNoTemporaries(dir string) {
	s.t.Helper()
	testenv.Eventually(s.t, "no temporary file is left", func() bool { return len(testenv.Temporaries(s.path(dir))) == 0 })
}

func (s shell) sameFolders(a, b string) map[string]string {
	s.t.Helper()
	want := testenv.ReadFolder(s.t, s.path(a))
	for name, got := range s.holds(b, strings.Join(slices.Sorted(maps.Keys(want)), " ")) {
		if got != want[name] {
			s.t.Errorf("%s differs between %s and %s", name, a, b)
		}
	}
	return want
}
