// Package wire writes and reads numbers and texts one after another, for binary formats of our own.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged is for data that cannot be decoded.
var ErrDamaged = errors.New("it is damaged")

// AppendInt appends a number as a signed varint.
func AppendInt(b []byte, n int) []byte { return AppendInt64(b, int64(n)) }

// AppendInt64 is AppendInt for a wide number.
func AppendInt64(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

// AppendBytes appends a text after its length.
func AppendBytes[T string | []byte](b []byte, s T) []byte { return append(AppendInt(b, len(s)), s...) }

// Flags returns two flags as the bits 1 and 2.
func Flags(first, second bool) (bits int) {
	if first {
		bits |= 1
	}
	if second {
		bits |= 2
	}
	return bits
}

// A Decoder reads values until the first fault, and zeros after it.
type Decoder struct {
	Rest []byte
	Err  error // the first fault
}

// Fail notes a fault.
func (d *Decoder) Fail(err error) {
	d.Rest = nil
	if d.Err == nil {
		d.Err = err
	}
}

// Take returns the next n bytes, which are those of the data.
func (d *Decoder) Take(n int) []byte {
	if n > len(d.Rest) {
		d.Fail(ErrDamaged)
		return nil
	}
	b := d.Rest[:n:n]
	d.Rest = d.Rest[n:]
	return b
}

// Int undoes AppendInt.
func (d *Decoder) Int() int { return int(d.Int64()) }

// Int64 undoes AppendInt64.
func (d *Decoder) Int64() int64 {
	v, n := binary.Varint(d.Rest)
	if n <= 0 {
		d.Fail(ErrDamaged)
		return 0
	}
	d.Rest = d.Rest[n:]
	return v
}

// Size is Int for a number that cannot be negative.
func (d *Decoder) Size() int {
	n := d.Int()
	if n < 0 {
		d.Fail(ErrDamaged)
	}
	return max(n, 0)
}

// Bytes undoes AppendBytes. They are those of the data.
func (d *Decoder) Bytes() []byte { return d.Take(d.Size()) }

// Text undoes AppendBytes.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// End returns the first fault. Bytes that are left over are one.
func (d *Decoder) End() error {
	if len(d.Rest) > 0 {
		d.Fail(ErrDamaged)
	}
	return d.Err
}
