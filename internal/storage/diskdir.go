package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A diskDir is an OutputDir on this machine.
type diskDir struct{ root *os.Root }

const temporaryFolder = OwnFolder + "/tmp"

func openDiskDir(root, path string) (OutputDir, error) {
	above, err := os.OpenRoot(root)
	if err != nil {
		return nil, Cause(err)
	}
	defer above.Close()
	dir, err := above.OpenRoot(filepath.FromSlash(path))
	if err != nil {
		return nil, Cause(err)
	}
	return diskDir{dir}, nil
}

func (d diskDir) Close() error { return d.root.Close() }

func (d diskDir) makeFolderOf(name string) error {
	return Cause(d.root.MkdirAll(path.Dir(name), 0o777))
}

func (d diskDir) ReadFile(_ context.Context, name string) ([]byte, error) {
	file, err := open(name, d.root.Stat, d.root.Open)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxSmallFile))
	return data, Cause(err)
}

func (d diskDir) WriteFile(_ context.Context, name string, data []byte) error {
	err := cmp.Or(d.makeFolderOf(name), d.root.WriteFile(name, data, 0o666))
	if err != nil {
		_ = d.root.Remove(name) // err is the one to report
	}
	return Cause(err)
}

func (d diskDir) WriteNewFile(_ context.Context, name string, data []byte) error {
	file, err := d.createNew(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = d.root.Remove(name) // err is the one to report
	}
	return Cause(err)
}

func (d diskDir) createNew(name string) (*os.File, error) {
	if err := d.makeFolderOf(name); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return file, Cause(err)
}

func (d diskDir) Open(_ context.Context, name string) (File, error) { return d.open(name) }

func (d diskDir) open(name string) (File, error) {
	file, err := open(name, d.root.Lstat, d.root.Open)
	return file, Cause(err)
}

func (d diskDir) stamp(name string) (Stamp, error) {
	file, err := d.open(name)
	if err != nil {
		return Stamp{}, err
	}
	defer file.Close()
	return file.Stamp()
}

func (d diskDir) has(name string) bool {
	_, err := d.root.Lstat(name)
	return err == nil
}

func (d diskDir) List(_ context.Context, folder string) ([]string, error) { return d.list(folder) }

func (d diskDir) list(folder string) ([]string, error) {
	dir, err := d.root.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, Cause(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return names, Cause(err)
}

func (d diskDir) Contents(context.Context) (Contents, error) {
	c, top := Contents{Has: d.has, Stamp: d.stamp}, d.root.Name()
	err := filepath.WalkDir(top, func(name string, e fs.DirEntry, err error) error {
		switch {
		case name == top:
			return err
		case e.IsDir() && (isHidden(e.Name()) || errors.Is(err, fs.ErrPermission)): // such as a disk's lost+found
			return filepath.SkipDir
		case !e.IsDir() && !isHidden(e.Name()):
			name, err = filepath.Rel(top, name)
			c.Visible = append(c.Visible, filepath.ToSlash(name))
		}
		return err
	})
	return c, Cause(err)
}

func (d diskDir) AnyVisibleFile(ctx context.Context) (string, error) {
	c, err := d.Contents(ctx)
	if len(c.Visible) == 0 {
		return "", err
	}
	return c.Visible[0], nil
}

// temporaryPrefix begins the names of the temporary files of an output.
func temporaryPrefix(output string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(output)) }

func (d diskDir) Create(_ context.Context, name string, observer io.Writer) (*Output, error) {
	temporary := temporaryFolder + "/" + temporaryPrefix(name) + "-" + rand.Text()[:12]
	file, err := d.createNew(temporary)
	if err != nil {
		return nil, err
	}
	markInUse(file)
	if old, err := d.root.Lstat(name); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	f := &outputFile{File: file, name: name}
	f.remove = func() { _ = d.root.Remove(temporary) } // a later run sees to one that stays
	f.rename = func(name string) error { return cmp.Or(d.makeFolderOf(name), Cause(d.root.Rename(temporary, name))) }
	f.stamp = func() (Stamp, error) { return d.stamp(temporary) }
	return newOutput(f, io.MultiWriter(f, observer), name), nil
}

func (d diskDir) RemoveUnfinished(_ context.Context, names []string) error {
	isChosen := make(map[string]bool, len(names))
	for _, name := range names {
		isChosen[temporaryPrefix(name)] = true
	}
	return d.removeTemporaries(func(name string) bool {
		prefix, _, _ := strings.Cut(name, "-")
		return isChosen[prefix]
	})
}

func (d diskDir) RemoveAbandoned() error {
	return d.removeTemporaries(func(name string) bool {
		file, err := d.root.Open(temporaryFolder + "/" + name)
		if err != nil {
			return false
		}
		defer file.Close()
		return !isInUse(file)
	})
}

func (d diskDir) removeTemporaries(isChosen func(name string) bool) error {
	names, err := d.list(temporaryFolder)
	for _, name := range names {
		if isChosen(name) {
			_ = d.root.Remove(temporaryFolder + "/" + name) // NFS and Windows keep one that is open, for a later run to remove
		}
	}
	return err
}
