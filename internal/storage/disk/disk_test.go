package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestNothingOutsideTheRootIsOpened(t *testing.T) {
	top := t.TempDir()
	dir, outside := filepath.Join(top, "root"), filepath.Join(top, "outside")
	check(t, os.MkdirAll(dir+"/sub", 0o700), os.WriteFile(dir+"/sub/g", nil, 0o600), os.WriteFile(outside, nil, 0o600),
		os.Symlink("../outside", dir+"/out"), os.Symlink(outside, dir+"/absolute-out"), os.Symlink(dir+"/sub/g", dir+"/in"))
	root, err := Store{}.ResolveRoot(locate(dir))
	check(t, err)
	for _, path := range []string{"../outside", "sub/../../outside", outside, "out", "absolute-out"} {
		if _, err := root.Confine(path).Open(t.Context(), storage.Stamp{}); err == nil || !strings.Contains(err.Error(), "choose a higher one") {
			t.Errorf("opening %s gave %v", path, err)
		}
	}
	for _, name := range []string{outside, dir + "/out", dir + "/../outside"} {
		if path, err := root.Store.PathInRoot(root, locate(name)); err == nil || !strings.Contains(err.Error(), "choose a higher one") {
			t.Errorf("%s is %q, %v", name, path, err)
		}
	}
	path, err := root.Store.PathInRoot(root, locate(dir+"/in"))
	check(t, err)
	file, err := root.Confine(path).Open(t.Context(), storage.Stamp{})
	check(t, err)
	check(t, file.Close())
	if _, err := root.Confine("sub").Open(t.Context(), storage.Stamp{}); path != "sub/g" || err == nil {
		t.Errorf("a link inside leads to %q, and opening a folder gave %v", path, err)
	}
}

func TestStamps(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "g"), strings.Repeat("0", 3*storage.EndSize)
	modified := time.Unix(0, 5) // as in a reproducible archive
	write := func(text string) storage.File {
		check(t, os.WriteFile(name, []byte(text), 0o600))
		check(t, os.Chtimes(name, modified, modified))
		file, err := open(name, os.Stat, os.Open)
		check(t, err)
		t.Cleanup(func() { file.Close() })
		return file
	}
	first := write(content)
	want, err := first.Stamp()
	check(t, err, first.CheckUnchanged(), storage.Check(write(content), want))
	for _, other := range []string{"1" + content[1:], content[1:] + "1", content + "0", ""} {
		if err := storage.Check(write(other), want); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("another content gave %v", err)
		}
	}
	onWorker, untimed := want, want
	onWorker.InWholeSeconds, untimed.Modified = true, time.Time{}
	for _, c := range []struct {
		listed storage.Stamp
		time   time.Time
		error  string
	}{
		{want, time.Unix(0, 6), "another modification time"}, {onWorker, time.Unix(0, 6), "<nil>"},
		{onWorker, time.Unix(1, 5), "a copy must keep its times"}, {untimed, time.Unix(9, 0), "<nil>"},
	} {
		modified = c.time
		if err := storage.Check(write(content), c.listed); !strings.Contains(fmt.Sprint(err), c.error) {
			t.Errorf("%+v gave %v for the time %v", c.listed, err, c.time)
		}
	}
	write("")
	if err := first.CheckUnchanged(); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("a file that was cut while it was open gave %v", err)
	}
}

// A mountedFile behaves as one on an rclone mount, which gets its time when it is closed. It also notes what is done to it.
type mountedFile struct {
	openFile
	done *[]string
}

func (f mountedFile) Sync() error {
	*f.done = append(*f.done, "sync")
	return f.openFile.Sync()
}

func (f mountedFile) Close() error {
	*f.done = append(*f.done, "close")
	return errors.Join(f.openFile.Close(), os.Chtimes(f.Name(), time.Time{}, time.Now().Add(time.Hour)))
}

func TestAFileIsSyncedBeforeItGetsItsName(t *testing.T) {
	name := filepath.Join(t.TempDir(), "rows")
	f, err := createTemporary(name, storage.OutputOptions{}, nil)
	check(t, err)
	var done []string
	f.openFile = mountedFile{f.openFile, &done} // its Close fails once the file has been renamed
	check(t, storage.NewOutput(f, name, nil).Commit())
	if !slices.Equal(done, []string{"sync", "close"}) {
		t.Errorf("before the rename came %q", done)
	}
}

func openTestDir(t *testing.T) (storage.OutputDir, string) {
	name := t.TempDir()
	dir, err := Store{}.OpenDir(locate(name), ".")
	check(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir, name
}

func TestAFailedSyncInTheBackgroundIsNotForgotten(t *testing.T) {
	r, pipe, err := os.Pipe() // it takes writes, and refuses a sync
	check(t, err)
	defer pipe.Close()
	go func() {
		_, _ = io.Copy(io.Discard, r)
		r.Close()
	}()
	f := &eagerFile{File: pipe}
	_, err = f.Write(make([]byte, eagerBytes))
	check(t, err)

	f.syncing.Lock()
	f.File, err = os.Create(filepath.Join(t.TempDir(), "sound"))
	f.syncing.Unlock()
	check(t, err)
	defer f.Close()
	if f.Sync() == nil {
		t.Error("the last sync has hidden the failure of an earlier one")
	}
}

func TestAnOutputsStampIsThatOfTheClosedFile(t *testing.T) {
	dir, _ := openTestDir(t)
	to, err := dir.Create(t.Context(), "rows")
	check(t, err)
	d := to.(*draft)
	d.openFile = mountedFile{d.openFile, new([]string)}
	written, err := d.Commit()
	check(t, err)
	found, err := dir.(outputDir).stamp("rows")
	check(t, err)
	if written != found {
		t.Errorf("the writer's stamp is %s, and the file's %s", written.Text(), found.Text())
	}
}

// NFS renames an open file that is removed, and refuses to remove that. A folder with a file in it stands for one that cannot be removed.
func TestTemporaryFilesThatCannotBeRemovedAreNoError(t *testing.T) {
	dir, name := openTestDir(t)
	prefix := temporaryFolder + "/" + temporaryPrefix("rows")
	for _, file := range []string{temporaryFolder + "/.nfs0001", prefix + "-HELD/open", prefix + "-LEFT"} {
		check(t, dir.WriteFile(t.Context(), file, nil))
	}
	check(t, dir.RemoveAbandoned(), dir.RemoveUnfinished(t.Context(), []string{"rows"}))
	left, err := filepath.Glob(filepath.Join(name, temporaryFolder, "*"))
	check(t, err)
	if want := []string{filepath.Join(name, temporaryFolder, ".nfs0001"), filepath.Join(name, prefix+"-HELD")}; !slices.Equal(left, want) {
		t.Errorf("left are %q", left)
	}
}
