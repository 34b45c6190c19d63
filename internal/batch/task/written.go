package task

import (
	"fmt"

	"github.com/snakeq/snakeq/internal/base/wire"
	"github.com/snakeq/snakeq/internal/input"
)

const (
	writtenMagic   = "SQW"
	writtenVersion = 3
)

// A Written is a task of a written batch: whole files for a worker to label, each into a file of its own.
type Written struct {
	// Shard has the files. Their sources are relative to the base of the output folder.
	Shard
	// Dir is that folder under the output root, and DirID the id in its mark.
	Dir, DirID string
	Outputs    []Output // one for each file
}

// An Output is what a file is labelled into.
type Output struct {
	Name string // in the output folder, with slashes
	// InputStamp stands for the file as the submitter has listed it, in the name of its receipt.
	InputStamp string
}

// Pack makes the task ready to send.
func (w Written) Pack() Packed {
	p := w.Shard.Pack()
	b := wire.AppendBytes(append([]byte(writtenMagic), writtenVersion), p.Payload)
	b = wire.AppendBytes(wire.AppendBytes(b, w.Dir), w.DirID)
	for _, o := range w.Outputs {
		b = wire.AppendBytes(wire.AppendBytes(b, o.Name), o.InputStamp)
	}
	p.Payload, p.Data = b, b
	return p
}

// DecodeWritten reads the payload of such a task.
func DecodeWritten(data []byte) (w Written, err error) {
	d := newDecoder(data, writtenMagic, writtenVersion)
	if shard := d.Bytes(); d.Err == nil {
		if w.Shard, err = DecodeShard(shard); err != nil {
			return Written{}, err
		}
	}
	w.Dir, w.DirID = d.Text(), d.Text()
	for i := range w.Files {
		w.Outputs = append(w.Outputs, Output{d.Text(), d.Text()})
		if w.Files[i].Layout != input.Whole {
			d.Fail(wire.ErrDamaged)
		}
	}
	if err := d.End(); err != nil {
		return Written{}, fmt.Errorf("cannot read the task: %w", err)
	}
	return w, nil
}
