package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
)

// This file keeps the rows of an output that is not whole, for a command that frees them in Redis.
// Only CreateJournal is for an object too.

// createPartial creates the first that is free of NAME.partial, NAME.partial.2 and so on, each followed by ending.
func createPartial(name, ending string) (*os.File, error) {
	file, err := createNew(name + ".partial" + ending)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		file, err = createNew(name + ".partial." + strconv.Itoa(n) + ending)
	}
	return file, err
}

// CreateJournal begins a visible file for an output's rows to wait in as JSON Lines. It lies beside
// the output, or for an object in the current folder. It is never committed.
func (o *Output) CreateJournal() (*Output, error) {
	var name string
	if object, isObject := o.to.(*upload); isObject {
		name = path.Base(object.location.path)
	} else {
		name = o.file().name
	}
	file, err := createPartial(name, ".jsonl")
	if err != nil {
		return nil, err
	}
	journal := newOutputFile(file, name)
	return &Output{to: journal, stored: journal}, nil
}

// Path returns the name under which it is being written.
func (o *Output) Path() string { return o.file().Name() }

// Save is Sync for a visible file. From then on, nothing removes that part of it.
func (o *Output) Save() error {
	return o.step(func() error {
		if err := o.sync(); err != nil {
			return err
		}
		f := o.file()
		size, err := f.Seek(0, io.SeekCurrent)
		f.saved = max(f.saved, size)
		return err
	})
}

// CommitPartial gives it a name as OutputOptions.Partial does, and returns that.
func (o *Output) CommitPartial() (name string, _ error) {
	err := o.step(func() error {
		placeholder, err := createPartial(o.file().name, "")
		if err != nil {
			return err
		}
		placeholder.Close()
		o.file().rename = func(string) error { return os.Rename(o.Path(), placeholder.Name()) }
		if err := o.commit(); err != nil {
			os.Remove(placeholder.Name())
			return err
		}
		name = placeholder.Name()
		return nil
	})
	return name, err
}

// Remove is Abort for a journal whose rows are safe elsewhere.
func (o *Output) Remove() {
	o.mu.Lock()
	o.file().saved = 0
	o.mu.Unlock()
	o.Abort()
}
