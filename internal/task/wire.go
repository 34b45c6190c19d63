// Package task holds the stored formats: the chunk and its task, the shard, the rows
// that a worker commits, and the cache entry. docs/architecture.md describes them.
package task

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrNewer is for data that a later release wrote.
var ErrNewer = errors.New("it is in a newer format: upgrade snakeq")

var errDamaged = errors.New("it is damaged")

// firstVersion is that of chunks and rows.
const firstVersion = 1

// A decoder reads values until the first fault, and zeros after it.
type decoder struct {
	rest []byte
	err  error
}

func newDecoder(data []byte, magic string, version byte) decoder {
	d := decoder{rest: data}
	if head := d.take(len(magic) + 1); d.err != nil || string(head[:len(magic)]) != magic {
		d.fail(errDamaged)
	} else if v := head[len(magic)]; v != version {
		d.fail(fmt.Errorf("%w (version %d)", ErrNewer, v))
	}
	return d
}

func (d *decoder) fail(err error) {
	d.rest = nil
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.fail(errDamaged)
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) int() int { return int(d.int64()) }

func (d *decoder) int64() int64 {
	v, n := binary.Varint(d.rest)
	if n <= 0 {
		d.fail(errDamaged)
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) size() int {
	n := d.int()
	if n < 0 {
		d.fail(errDamaged)
	}
	return max(n, 0)
}

func (d *decoder) bytes() []byte  { return d.take(d.size()) }
func (d *decoder) string() string { return string(d.bytes()) }

// end returns the first fault. Bytes left over are one.
func (d *decoder) end() error {
	if len(d.rest) > 0 {
		d.fail(errDamaged)
	}
	return d.err
}

func appendInt(b []byte, n int) []byte { return appendInt64(b, int64(n)) }

func appendInt64(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

// The flags of a task.
const (
	pathsFlag = 1 << iota
	noCacheFlag
)

// packFlags returns two flags as the bits 1 and 2.
func packFlags(first, second bool) (bits int) {
	if first {
		bits |= 1
	}
	if second {
		bits |= 2
	}
	return bits
}

func appendBytes[T string | []byte](b []byte, s T) []byte { return append(appendInt(b, len(s)), s...) }
