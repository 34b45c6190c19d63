package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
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
	root, err := NewRoot(dir, nil)
	check(t, err)
	for _, path := range []string{"../outside", "sub/../../outside", outside, "out", "absolute-out"} {
		if _, err := root.Open(t.Context(), path, Stamp{}); err == nil || !strings.Contains(err.Error(), "choose a higher one") {
			t.Errorf("opening %s gave %v", path, err)
		}
	}
	for _, name := range []string{outside, dir + "/out", dir + "/../outside"} {
		if path, err := root.Relative(name); err == nil || !strings.Contains(err.Error(), "choose a higher one") {
			t.Errorf("%s is %q, %v", name, path, err)
		}
	}
	path, err := root.Relative(dir + "/in")
	check(t, err)
	file, err := root.Open(t.Context(), path, Stamp{})
	check(t, err)
	check(t, file.Close())
	if _, err := root.Open(t.Context(), "sub", Stamp{}); path != "sub/g" || err == nil {
		t.Errorf("a link inside leads to %q, and opening a folder gave %v", path, err)
	}
}

func TestStamps(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "g"), strings.Repeat("0", 3*endSize)
	modified := time.Unix(0, 5) // as in a reproducible archive
	write := func(text string) File {
		check(t, os.WriteFile(name, []byte(text), 0o600))
		check(t, os.Chtimes(name, modified, modified))
		file, err := Open(name)
		check(t, err)
		t.Cleanup(func() { file.Close() })
		return file
	}
	first := write(content)
	want, err := first.Stamp()
	check(t, err, first.CheckUnchanged(), Check(write(content), want))
	for _, other := range []string{"1" + content[1:], content[1:] + "1", content + "0", ""} {
		if err := Check(write(other), want); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("another content gave %v", err)
		}
	}
	onWorker, untimed := want, want
	onWorker.InWholeSeconds, untimed.Modified = true, time.Time{}
	for _, c := range []struct {
		listed Stamp
		time   time.Time
		error  string
	}{
		{want, time.Unix(0, 6), "another modification time"}, {onWorker, time.Unix(0, 6), "<nil>"},
		{onWorker, time.Unix(1, 5), "a copy must keep its times"}, {untimed, time.Unix(9, 0), "<nil>"},
	} {
		modified = c.time
		if err := Check(write(content), c.listed); !strings.Contains(fmt.Sprint(err), c.error) {
			t.Errorf("%+v gave %v for the time %v", c.listed, err, c.time)
		}
	}
	write("")
	if err := first.CheckUnchanged(); !errors.Is(err, ErrChanged) {
		t.Errorf("a file that was cut while it was open gave %v", err)
	}
}
