// Package output writes files that appear whole or not at all, and the records of a dataset in each format.
package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Endings returns a name's ending in lower case, and after that the one of its compression or "".
func Endings(name string) (format, packing string) {
	name = strings.ToLower(name)
	packing = filepath.Ext(name)
	if packing != ".gz" && packing != ".zst" {
		return packing, ""
	}
	return filepath.Ext(strings.TrimSuffix(name, packing)), packing
}

// A File is written under a hidden name beside its own, and compressed as its name says.
type File struct {
	io.Writer
	file   *os.File
	packer io.WriteCloser // or nil
	name   string         // to give it; empty for a device or a pipe, which is written in place
}

// Create begins a file. isInput says whether one that exists must not be replaced.
func Create(name string, isInput func(fs.FileInfo) bool) (*File, error) {
	f := new(File)
	if err := f.open(name, isInput); err != nil {
		var ofPath *fs.PathError
		if errors.As(err, &ofPath) {
			err = ofPath.Err
		}
		return nil, fmt.Errorf("cannot write %s: %w", name, err)
	}
	f.Writer = f.file
	switch _, packing := Endings(name); packing {
	case ".gz":
		f.packer = gzip.NewWriter(f.file)
	case ".zst":
		f.packer, _ = zstd.NewWriter(f.file, zstd.WithEncoderConcurrency(2)) // only an option could be wrong
	default:
		return f, nil
	}
	f.Writer = f.packer
	return f, nil
}

func (f *File) open(name string, isInput func(fs.FileInfo) bool) (err error) {
	old, missing := os.Stat(name)
	if missing == nil {
		if old.Mode().IsRegular() && isInput(old) {
			return errors.New("it is an input")
		}
		// This also refuses a folder, and a file that may not be written.
		if f.file, err = os.OpenFile(name, os.O_WRONLY, 0); err != nil || !old.Mode().IsRegular() {
			return err
		}
		f.file.Close()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	f.name = name
	hidden := filepath.Join(filepath.Dir(name), ".snakeq-"+rand.Text()[:12])
	if f.file, err = os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil && missing == nil {
		_ = f.file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return err
}

// Dir returns a folder that has room for as much as the file, or "" for the usual temporary one.
func (f *File) Dir() string {
	if f.name == "" {
		return ""
	}
	return filepath.Dir(f.name)
}

// Commit gives the file its name, followed by suffix.
func (f *File) Commit(suffix string) error {
	var err error
	if f.packer != nil {
		err = f.packer.Close()
	}
	if err = errors.Join(err, f.file.Close()); err != nil || f.name == "" {
		return err
	}
	return os.Rename(f.file.Name(), f.name+suffix)
}

// Discard removes the file, unless it has been committed. It may be called while another goroutine writes.
func (f *File) Discard() {
	if f.name != "" {
		f.file.Close()
		os.Remove(f.file.Name())
	}
}
