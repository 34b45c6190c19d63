package storage

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An outputFile is a destination on this machine.
type outputFile struct {
	*os.File
	name  string // to give it; empty for a device or a pipe
	saved int64  // bytes that abort must keep
	// These act on the file under its temporary name.
	rename func(name string) error
	remove func()
	stamp  func() (Stamp, error) // nil if nobody needs it
}

func newOutputFile(file *os.File, name string) *outputFile {
	return &outputFile{
		File: file, name: name,
		rename: func(name string) error { return os.Rename(file.Name(), name) },
		remove: func() { os.Remove(file.Name()) },
	}
}

// IsStream reports whether a name is that of a device or a pipe, to which nothing can be written twice.
func IsStream(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.Mode().IsRegular()
}

func createFile(name string, opts OutputOptions) (_ *outputFile, err error) {
	var file *os.File
	old, missing := os.Stat(name)
	if missing == nil {
		if old.Mode().IsRegular() && isOneOf(old, opts.Inputs) {
			return nil, errIsInput
		}
		// This also refuses a folder, and a file that may not be written.
		if file, err = os.OpenFile(name, os.O_WRONLY, 0); err != nil || !old.Mode().IsRegular() {
			return newOutputFile(file, ""), err
		}
		file.Close()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return nil, err
		}
	}
	if opts.Partial {
		file, err = createPartial(name, "")
	} else {
		file, err = createNew(filepath.Join(filepath.Dir(name), ".snakeq-"+rand.Text()[:12]))
	}
	if err == nil && missing == nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return newOutputFile(file, name), err
}

func isOneOf(file fs.FileInfo, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		if name == "-" {
			info, err = os.Stdin.Stat()
		}
		return err == nil && os.SameFile(file, info)
	})
}

func createNew(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (f *outputFile) commit() (stamp Stamp, err error) {
	if err = f.Close(); err != nil || f.name == "" {
		return stamp, err
	}
	if f.stamp != nil { // some mounts set a file's time when it is closed
		if stamp, err = f.stamp(); err != nil {
			return stamp, err
		}
	}
	return stamp, f.rename(f.name)
}

// interrupt is false for a pipe, to which a write may wait for ever.
func (f *outputFile) interrupt() bool { return f.name != "" }

func (f *outputFile) abort() (kept string) {
	f.Close()
	if f.saved == 0 {
		f.remove()
		return ""
	}
	_ = os.Truncate(f.Name(), f.saved) // at worst, the saved rows are followed by some that Redis still has
	return f.Name()
}
