// Package footer reads the metadata of Parquet files within limits, and adds columns to a footer.
package footer

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/snakeq/snakeq/internal/base/fault"
)

const (
	maxThriftDepth = 16
	// maxListed bounds a footer's columns and pieces of columns, which take up to 200 bytes each.
	maxListed = 1 << 20
)

var compact thrift.CompactProtocol

// ErrDamaged is for bytes that break the format's rules.
var ErrDamaged = errors.New("the Parquet file is damaged")

// ErrGroupLost is in the error that stands for all the records of a row group that could not be read.
var ErrGroupLost = errors.New("the rest of the row group is given up")

var errTooManyListed = fault.Content{Cause: "the footer lists more than a million pieces of columns, over the limit", GivenUp: "the file"}

// Decode reads the structure that data begins with, and returns its length. It first walks
// through it, since parquet-go allocates a list by its stated size, and follows any nesting.
// The error is io.ErrUnexpectedEOF if data ends too soon.
func Decode[T any](data []byte, into *T) (length int, _ error) {
	w := walker{in: compact.NewReaderFromBytes(data), data: data}
	err := w.value(thrift.STRUCT, 0)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return 0, io.ErrUnexpectedEOF
	case errors.Is(err, errTooManyListed):
		return 0, err
	case err != nil || thrift.NewDecoder(compact.NewReaderFromBytes(data)).Decode(into) != nil:
		return 0, ErrDamaged
	}
	return w.in.BytesRead(), nil
}

type walker struct {
	in     thrift.Reader
	data   []byte
	listed int
}

func (w *walker) value(kind thrift.Type, depth int) (err error) {
	switch {
	case depth > maxThriftDepth:
		return ErrDamaged
	case kind == thrift.TRUE || kind == thrift.FALSE || kind == thrift.I8:
		_, err = w.in.ReadInt8()
	case kind == thrift.I16 || kind == thrift.I32 || kind == thrift.I64:
		_, err = w.in.ReadInt64()
	case kind == thrift.DOUBLE:
		_, err = w.in.ReadFloat64()
	case kind == thrift.BINARY:
		_, err = w.in.ReadBytes()
	case kind == thrift.LIST:
		return w.list(depth)
	case kind == thrift.STRUCT:
		return w.fields(depth)
	default: // Parquet has no sets or maps
		return ErrDamaged
	}
	return err
}

func (w *walker) list(depth int) error {
	list, err := w.in.ReadList()
	if int(list.Size) > len(w.data) {
		return io.ErrUnexpectedEOF
	}
	if list.Type == thrift.STRUCT && depth <= 3 {
		w.listed += int(list.Size)
	}
	if w.listed > maxListed {
		return errTooManyListed
	}
	for i := 0; i < int(list.Size) && err == nil; i++ {
		err = w.value(list.Type, depth+1)
	}
	return err
}

func (w *walker) fields(depth int) error {
	for {
		field, err := w.in.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		// A field's type is its value, if that is true or false.
		if field.Type != thrift.TRUE && field.Type != thrift.FALSE {
			if err := w.value(field.Type, depth+1); err != nil {
				return err
			}
		}
	}
}
