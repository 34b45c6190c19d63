package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// An OutputDir is a folder that files are written into. Nothing outside it is touched, whatever
// a name or a link says. Names have slashes. Its errors have only the cause, for the caller to add the name.
type OutputDir struct{ root *os.Root }

// ResolveOutputRoot returns the absolute name of a folder that exists.
func ResolveOutputRoot(name string) (string, error) {
	if IsURL(name) {
		return "", fmt.Errorf("the output root %s is a URL, and only a folder of this machine can be written", Redact(name))
	}
	resolved, err := resolve(name)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("the output root %s is no folder", name)
	}
	return resolved, nil
}

// CreateOutputDir opens a folder, which it makes if it is absent.
func CreateOutputDir(dir string) (*OutputDir, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, Cause(err)
	}
	return OpenOutputDir(dir, ".")
}

// OpenOutputDir opens a folder by its path under a root.
func OpenOutputDir(root, path string) (*OutputDir, error) {
	above, err := os.OpenRoot(root)
	if err != nil {
		return nil, Cause(err)
	}
	defer above.Close()
	dir, err := above.OpenRoot(filepath.FromSlash(path))
	if err != nil {
		return nil, Cause(err)
	}
	return &OutputDir{dir}, nil
}

// Cause returns an error of the file system without its paths. Any other stays as it is.
func Cause(err error) error {
	for {
		switch e := err.(type) { //nolint:errorlint // an outer error would be lost
		case *fs.PathError:
			err = e.Err
		case *os.LinkError:
			err = e.Err
		default:
			if err != nil && escapes(err) {
				return errors.New("it is, or leads through, an absolute link or a place outside the folder that may be written")
			}
			return err
		}
	}
}

// Close closes the folder.
func (d *OutputDir) Close() error { return d.root.Close() }

// MakeFolder makes a folder, with those above it.
func (d *OutputDir) MakeFolder(name string) error { return Cause(d.root.MkdirAll(name, 0o777)) }

// ReadFile reads a small file.
func (d *OutputDir) ReadFile(name string) ([]byte, error) {
	const maxSize = 16 << 20
	file, err := open(name, d.root.Stat, d.root.Open)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxSize))
	return data, Cause(err)
}

// WriteFile writes a small file in place, so a crash may leave a part of it.
func (d *OutputDir) WriteFile(name string, data []byte) error {
	return Cause(d.root.WriteFile(name, data, 0o666))
}

// WriteNewFile writes and syncs a small file. If one has that name, the error is fs.ErrExist.
func (d *OutputDir) WriteNewFile(name string, data []byte) error {
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Cause(err)
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = d.root.Remove(name) // err is the one to report
	}
	return Cause(err)
}

// Remove removes a file, if it is there.
func (d *OutputDir) Remove(name string) error {
	if err := d.root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return Cause(err)
	}
	return nil
}

// Names lists one folder. One that is absent is empty.
func (d *OutputDir) Names(folder string) ([]string, error) {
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

// VisibleFiles lists the files at any depth, but for those in hidden folders and hidden ones. It follows no link.
func (d *OutputDir) VisibleFiles() (names []string, _ error) {
	top := d.root.Name()
	err := filepath.WalkDir(top, func(name string, e fs.DirEntry, err error) error {
		switch {
		case name == top:
			return err
		case e.IsDir() && (IsHidden(e.Name()) || errors.Is(err, fs.ErrPermission)): // such as a disk's lost+found
			return filepath.SkipDir
		case !e.IsDir() && !IsHidden(e.Name()):
			name, err = filepath.Rel(top, name)
			names = append(names, filepath.ToSlash(name))
		}
		return err
	})
	return names, Cause(err)
}

// IsHidden goes by a name without its folder.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") }

// Stamp returns that of a file, or "" if no regular file has the name.
func (d *OutputDir) Stamp(name string) string {
	info, err := d.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return StampOf(info)
}

// StampOf returns a text that changes when a file is written to: its size and modification time.
func StampOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// Create begins a file under a temporary name. Commit makes the folders that it needs. If the
// temporary file has been removed meanwhile, its error is fs.ErrNotExist.
func (d *OutputDir) Create(name, temporary string) (*Output, error) {
	if err := d.MakeFolder(path.Dir(temporary)); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, Cause(err)
	}
	o := &Output{name: name, file: file}
	o.remove = func() { _ = d.root.Remove(temporary) } // a later run sees to one that stays
	o.rename = func(name string) error {
		return cmp.Or(d.MakeFolder(path.Dir(name)), Cause(d.root.Rename(temporary, name)))
	}
	o.compress(name)
	return o, nil
}
