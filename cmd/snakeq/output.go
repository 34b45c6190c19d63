package main

import (
	"context"
	"fmt"

	"github.com/snakeq/snakeq/internal/storage"
)

// create begins a file or an object that is removed again unless it is committed or saved. It replaces none of the inputs.
func (a *app) create(ctx context.Context, name string, partial bool, inputs ...string) (*storage.Output, error) {
	file, err := a.stores.Create(ctx, name, storage.OutputOptions{Inputs: inputs, Partial: partial})
	if err != nil {
		return nil, err
	}
	a.track(file)
	return file, nil
}

// notWritten names the output in an error, if there is one.
func notWritten(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s is not written: %w", name, err)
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
