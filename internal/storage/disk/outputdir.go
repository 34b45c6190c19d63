package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/storage"
)

// An outputDir implements storage.OutputDir.
type outputDir struct{ root *os.Root }

// DefaultOutputRoot returns the current folder.
func (Store) DefaultOutputRoot(storage.Location) string { return "." }

// MakeDir implements storage.Store.
func (Store) MakeDir(dir storage.Location) error { return explain(os.MkdirAll(dir.String(), 0o777)) }

// OpenDir follows no link out of the root.
func (Store) OpenDir(root storage.Location, path string) (storage.OutputDir, error) {
	if e := stat(root); e.Err == nil && e.Kind != storage.Folder {
		return nil, storage.Unusable("it is a file")
	}
	above, err := os.OpenRoot(root.String())
	if err != nil {
		return nil, explain(err)
	}
	defer above.Close()
	dir, err := above.OpenRoot(filepath.FromSlash(path))
	if err != nil {
		return nil, explain(err)
	}
	return outputDir{dir}, nil
}

// badNames are the errors that concern one name, and not the whole disk.
var badNames = []error{syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ, syscall.ENOTDIR, syscall.EISDIR, syscall.EEXIST, syscall.ELOOP}

var errLeadsOut = errors.New("it is, or leads through, an absolute link or a place outside the folder that may be written")

// explain takes the paths off an error, and marks one that is due to a name.
func explain(err error) error {
	switch cause := storage.Cause(err); {
	case cause == nil:
		return nil
	case escapes(cause):
		return fault.Mark(errLeadsOut, storage.ErrBadName)
	case slices.Contains(badNames, cause):
		return fault.Mark(cause, storage.ErrBadName)
	default:
		return cause
	}
}

func (d outputDir) Close() error { return d.root.Close() }

func (d outputDir) makeFolderOf(name string) error {
	return explain(d.root.MkdirAll(path.Dir(name), 0o777))
}

func (d outputDir) ReadFile(_ context.Context, name string) ([]byte, error) {
	file, err := open(name, d.root.Stat, d.root.Open)
	if err != nil {
		return nil, explain(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, storage.MaxSmallFile))
	return data, explain(err)
}

func (d outputDir) WriteFile(_ context.Context, name string, data []byte) error {
	if err := d.makeFolderOf(name); err != nil {
		return err
	}
	err := d.root.WriteFile(name, data, 0o666)
	if err != nil {
		_ = d.root.Remove(name) // err is the one to report
	}
	return explain(err)
}

func (d outputDir) WriteNewFile(_ context.Context, name string, data []byte) error {
	file, err := d.createNew(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = file.Write(data); err == nil {
		err = syncAndClose(file)
	}
	if err != nil {
		_ = d.root.Remove(name) // err is the one to report
	}
	return explain(err)
}

func (d outputDir) createNew(name string) (*os.File, error) {
	if err := d.makeFolderOf(name); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return file, explain(err)
}

func (d outputDir) Open(_ context.Context, name string) (storage.File, error) { return d.open(name) }

func (d outputDir) open(name string) (storage.File, error) {
	file, err := open(name, d.root.Lstat, d.root.Open)
	if err != nil {
		return nil, explain(err)
	}
	return file, nil
}

func (d outputDir) stamp(name string) (storage.Stamp, error) {
	file, err := d.open(name)
	if err != nil {
		return storage.Stamp{}, err
	}
	defer file.Close()
	return file.Stamp()
}

func (d outputDir) has(name string) bool {
	_, err := d.root.Lstat(name)
	return err == nil
}

func (d outputDir) List(_ context.Context, folder string) ([]string, error) { return d.list(folder) }

func (d outputDir) list(folder string) ([]string, error) {
	dir, err := d.root.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, explain(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return names, explain(err)
}

func (d outputDir) Contents(context.Context) (storage.Contents, error) {
	c, top := storage.Contents{Has: d.has, Stamp: d.stamp}, d.root.Name()
	err := filepath.WalkDir(top, func(name string, e fs.DirEntry, err error) error {
		switch {
		case name == top:
			return err
		case e.IsDir() && (storage.IsHidden(e.Name()) || errors.Is(err, fs.ErrPermission)): // such as a disk's lost+found
			return filepath.SkipDir
		case !e.IsDir() && !storage.IsHidden(e.Name()):
			name, err = filepath.Rel(top, name)
			c.Visible = append(c.Visible, filepath.ToSlash(name))
		}
		return err
	})
	return c, explain(err)
}

func (d outputDir) AnyVisibleFile(ctx context.Context) (string, error) {
	c, err := d.Contents(ctx)
	if len(c.Visible) == 0 {
		return "", err
	}
	return c.Visible[0], nil
}
