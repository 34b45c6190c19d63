package storage

// This file keeps the rows of an output that is not whole, for a command that frees them in Redis.

// CanSave reports whether the other methods of this file may be called.
func (o *Output) CanSave() bool {
	_, can := o.to.(Saver)
	return can
}

// Path returns the name under which the output is being written.
func (o *Output) Path() string { return o.to.(Saver).Path() }

// Save is Sync for a visible file. From then on, nothing removes that part of it.
func (o *Output) Save() error {
	return o.step(func() error {
		if err := o.sync(); err != nil {
			return err
		}
		return o.to.(Saver).Save()
	})
}

// CommitPartial gives the output a name as OutputOptions.Partial does, and returns that.
func (o *Output) CommitPartial() (name string, _ error) {
	err := o.end(func() (err error) {
		name, err = o.to.(Saver).CommitPartial()
		return err
	})
	return name, err
}

// Remove is Abort for a file whose saved rows are safe elsewhere.
func (o *Output) Remove() {
	o.mu.Lock()
	o.to.(Saver).Forget()
	o.mu.Unlock()
	o.Abort()
}
