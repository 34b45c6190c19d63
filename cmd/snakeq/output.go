package main

import (
	"io/fs"
	"os"
	"slices"

	"github.com/snakeq/snakeq/internal/storage"
)

// create begins a file that is removed again unless it is committed or saved. It replaces none of the inputs.
func (a *app) create(name string, partial bool, inputs ...string) (*storage.Output, error) {
	isInput := func(old fs.FileInfo) bool {
		return slices.ContainsFunc(inputs, func(input string) bool {
			info, err := os.Stat(input)
			if input == "-" {
				info, err = os.Stdin.Stat()
			}
			return err == nil && os.SameFile(old, info)
		})
	}
	file, err := storage.CreateOutput(name, storage.OutputOptions{IsInput: isInput, Partial: partial})
	if err != nil {
		return nil, usageError{err}
	}
	a.track(file)
	return file, nil
}

func (a *app) track(file *storage.Output) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.outputs = append(a.outputs, file)
}

// abortOutputs ends the files that are not committed. The command may still be writing them.
func (a *app) abortOutputs() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, file := range a.outputs {
		if kept := file.Abort(); kept != "" {
			a.sayKept(kept)
		}
	}
}

func (a *app) sayKept(name string) {
	a.console.say("the rows so far have been drained from Redis, so they are kept in " + name)
}
