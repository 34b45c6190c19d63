package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/snakeq/snakeq/internal/storage"
)

// This file makes an outputFile a storage.Saver.

// createPartial creates the first that is free of NAME.partial, NAME.partial.2 and so on, each followed by ending.
func createPartial(name, ending string) (*os.File, error) {
	file, err := createNew(name + ".partial" + ending)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		file, err = createNew(name + ".partial." + strconv.Itoa(n) + ending)
	}
	return file, err
}

// CreateJournal begins a visible file in which the rows of an output of any store wait as JSON Lines. It is never committed.
func CreateJournal(of *storage.Output) (*storage.Output, error) {
	file, err := createPartial(of.LocalName(), ".jsonl")
	if err != nil {
		return nil, err
	}
	return storage.NewOutput(&outputFile{openFile: file, name: file.Name()}, file.Name(), nil), nil
}

func (f *outputFile) Path() string { return f.Name() }

func (f *outputFile) Save() error {
	size, err := f.Seek(0, io.SeekCurrent)
	f.saved = max(f.saved, size)
	return err
}

func (f *outputFile) Forget() { f.saved = 0 }

func (f *outputFile) CommitPartial() (string, error) {
	placeholder, err := createPartial(f.name, "")
	if err != nil {
		return "", err
	}
	placeholder.Close()
	if err := f.commitAs(placeholder.Name()); err != nil {
		os.Remove(placeholder.Name())
		return "", err
	}
	return placeholder.Name(), nil
}
